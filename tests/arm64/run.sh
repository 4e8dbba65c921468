#!/usr/bin/env bash
# Cross-builds the tests in this folder, and runs them on Linux's armv8_pmuv3 driver under QEMU.
# A guest has one CPU and so cannot show memory order: the library's other tests would add nothing.
# Arguments go to GoogleTest: ./run test-arm64 '--gtest_filter=Arm*'
set -euo pipefail
cd "$(dirname "$0")/../.."

# shellcheck source=scripts/packages.sh
source scripts/packages.sh
# shellcheck source=scripts/build.sh
source scripts/build.sh

work=$PWD/build/arm64-guest
sysroot=$work/sysroot
programs=$PWD/build/arm64/bin
guest_packages=(libabsl-dev libabsl20220623 libfmt-dev libfmt9 libspdlog-dev libspdlog1.10
  libtomlplusplus-dev libtomlplusplus3 nlohmann-json3-dev libpfm4-dev libpfm4 libgtest-dev
  libgmock-dev libdw-dev libdw1 libelf-dev libelf1 libbz2-1.0 liblzma5 zlib1g)

# apt with a state of its own, so that the host's dpkg never hears of arm64.
arm64_apt() {
  "$1" -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Languages=none \
    -o "APT::Sandbox::User=$(id -un)" -o "Dir::State::Lists=$work/apt/lists" \
    -o "Dir::State::status=$work/apt/status" -o "Dir::Cache=$work/apt/cache" "${@:2}"
}

fetch_sysroot() {
  [[ $(cat "$sysroot/packages" 2>/dev/null) != "${guest_packages[*]}" ]] || return 0
  rm -rf "$work"
  mkdir -p "$work"/apt/{lists/partial,cache/archives/partial} "$sysroot"
  touch "$work/apt/status"
  arm64_apt apt-get update -qq
  local kernel package
  kernel=$(arm64_apt apt-cache depends linux-image-cloud-arm64 |
    awk '/Depends: linux-image/ && !found++ { print $2 }')
  (cd "$work/apt" && arm64_apt apt-get download -qq "${guest_packages[@]}" "$kernel")
  dpkg-deb --fsys-tarfile "$work/apt/$kernel"_*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$work/kernel"
  rm "$work/apt/$kernel"_*.deb
  for package in "$work"/apt/*.deb; do dpkg-deb -x "$package" "$sysroot"; done
  rm -rf "$work/apt"
  echo "${guest_packages[*]}" >"$sysroot/packages"
}

cross_build() {
  configure arm64 -DCMAKE_TOOLCHAIN_FILE="$PWD/tests/arm64/toolchain.cmake" \
    -DCMAKE_FIND_ROOT_PATH="$sysroot" -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-Og \
    -DCMAKE_EXE_LINKER_FLAGS="-s -Wl,-rpath-link,$sysroot/usr/lib/aarch64-linux-gnu" \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DDWELL_BUILD_TESTS=ON -DDWELL_BUILD_TOOLS=OFF \
    -DDWELL_ARM64_GUEST=ON
  with_huge_pages cmake --build build/arm64 --parallel "$(nproc)" >&2
}

pack_initramfs() {
  local root=$work/root
  rm -rf "$root"
  mkdir -p "$root"/{lib,dev,proc,sys,tmp}
  cp "$programs/arm64_init" "$root/init"
  cp "$programs/arm64_test" "$root"
  cp -a /usr/aarch64-linux-gnu/lib/{ld-linux-aarch64,libc,libm,libgcc_s,libstdc++}.so.* \
    "$sysroot"/{,usr/}lib/aarch64-linux-gnu/*.so.* "$sysroot"/usr/lib/aarch64-linux-gnu/lib{dw,elf}-*.so \
    "$root/lib"
  (cd "$root" && find . | cpio --quiet -o -H newc) >"$work/initramfs"
}

# boot NAME CPU WORD...: the words are init's. With -icount every instruction takes 2 ns.
boot() {
  local log=$work/$1.log
  timeout 480 qemu-system-aarch64 -M virt -cpu "$2" -icount shift=1,sleep=off -m 512 -nic none \
    -display none -monitor none -serial "file:$log" -no-reboot -kernel "$work/kernel" \
    -initrd "$work/initramfs" -append "console=ttyAMA0 quiet panic=-1 cryptomgr.notests -- ${*:3}" || true
}

# QEMU's exit status says nothing about the tests, so init's last line must be there.
verdict() {
  heading "$2"
  tr -d '\r' <"$work/$1.log"
  grep -q '^init: all passed' "$work/$1.log"
}

need g++-aarch64-linux-gnu qemu-system-arm cpio
fetch_sysroot
cross_build
pack_initramfs

rm -f "$work"/*.log
boot pmu neoverse-n1,pmu=on /arm64_test "$@" &
boot no-pmu neoverse-n1,pmu=off DWELL_PMU=off /arm64_test "$@" \
  '--gtest_filter=ArmWithoutPmu.*:ArmSmoke.*'
wait

status=0
verdict pmu "With a PMU" || status=1
verdict no-pmu "With pmu=off" || status=1
exit "$status"
