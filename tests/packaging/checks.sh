# shellcheck shell=bash
# What the packaging tests share. Sourcing it moves to an empty folder outside the checkout.
set -euo pipefail

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset "${!DWELL_@}"
: "${CC:=cc}" "${CXX:=c++}"

mkdir consumer
cp "$checkout"/tests/packaging/consumer/* \
  "$checkout"/tests/released/0.1/examples/{minimal.cc,c/broker.c} consumer

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

skip_without() {
  local program
  for program in "$@"; do
    command -v "$program" >/dev/null || { echo "skipped: $program is not installed" && exit 77; }
  done
}

# build_consumer FOLDER LANGUAGES [CMAKE_ARGUMENT...]
build_consumer() {
  cmake -S consumer -B "$1" -G Ninja --log-level=WARNING -Werror=dev "-DLANGUAGES=$2" "${@:3}"
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1 cmake --build "$1" --parallel 1
}

# expect_stall PROGRAM: runs one of the examples, which must log its stall and the line to blame.
expect_stall() {
  local record='"seq":70000,.*"journal":{[^}]*broker\.c"'
  [[ $1 != *minimal ]] || record='"seq":700000,.*"alloc":{[^}]*minimal\.cc"'
  rm -f dwell.jsonl
  "$1"
  grep -q "\"kind\":\"slow\".*$record" dwell.jsonl || fail "$1 did not log its stall"
}

# expect_few_libraries PROGRAM: a C host gains at most 12 shared libraries, and exports no Abseil.
expect_few_libraries() {
  # Without an Abseil archive, as on conda-forge, dwell has to link the shared libraries.
  [[ -e $(pkg-config --variable=libdir absl_status)/libabsl_status.a ]] || return 0
  ldd "$1" | grep '=>' | grep -v 'libc\.so\|ld-linux' >libraries.txt
  (($(wc -l <libraries.txt) <= 12)) || fail "$1 gains too many libraries: $(cat libraries.txt)"
  nm --dynamic --defined-only --demangle "$1" >symbols.txt
  if grep ' T absl::' symbols.txt; then fail "$1 exports those"; fi
}

# expect_c_consumers PREFIX: a project with no C++ in it, through CMake and through pkg-config.
expect_c_consumers() {
  build_consumer c_only C -DFROM=package "-DCMAKE_PREFIX_PATH=$1"
  grep -q "^dwell_DIR:PATH=$1/" c_only/CMakeCache.txt || fail "CMake found another dwell"
  expect_stall c_only/broker
  expect_few_libraries c_only/broker
  expect_few_libraries c_only/libplug_in.so
  build_with_pkg_config "$1" "$CC" -std=c99 consumer/broker.c -o broker
  expect_stall ./broker
  expect_few_libraries ./broker
  build_with_pkg_config "$1" "$CC" -shared -fPIC -Wl,-z,defs consumer/broker.c -o plug_in.so
  expect_few_libraries ./plug_in.so
}

# expect_status_crosses PROGRAM: a build of own_abseil.cc uses dwell's Status with its own Abseil.
expect_status_crosses() {
  "$1" || fail "a Status did not survive the crossing"
  nm --undefined-only --demangle "$1" >symbols.txt
  grep -q 'Status::SetPayload' symbols.txt || fail "$1 was given dwell's copy of Abseil"
}

# expect_own_abseil PREFIX: the same, built through pkg-config.
expect_own_abseil() {
  build_with_pkg_config "$1" "$CXX" -std=c++20 consumer/own_abseil.cc -o own_abseil
  expect_status_crosses ./own_abseil
}

# build_with_pkg_config PREFIX COMPILER ARGUMENT...
build_with_pkg_config() {
  local folder flags
  folder=$(dirname "$(find "$1" -name dwell.pc)")
  flags=$(PKG_CONFIG_PATH=$folder:${PKG_CONFIG_PATH:-} pkg-config --cflags --libs dwell)
  # shellcheck disable=SC2086  # The flags are several words.
  "${@:2}" $flags "-Wl,-rpath,$folder/.."
}

# expect_tools PREFIX: the simulator runs an installed workload, and dwell explains a log.
expect_tools() {
  "$1/bin/dwell-sim" "$1/share/dwell/workloads/steady.toml" --duration 100ms --log sim.jsonl
  grep -q '"kind":"summary"' sim.jsonl || fail "dwell-sim wrote no summary"
  "$1/bin/dwell" report dwell.jsonl --json >report.json
  grep -Eq '"slow_events": ?[1-9]' report.json || fail "dwell report found no slow event"
  [[ -z $("$1/bin/dwell" run --quiet -- true 2>&1) ]] || fail "dwell run lacks one of its files"
}
