#!/usr/bin/env bash
# A host builds dwell inside its own project, without the tools' packages: shared by FetchContent
# from a local git URL, and then static by add_subdirectory. All of it shares one unoptimised build.
# shellcheck source=tests/packaging/checks.sh
source "$(dirname "$0")/checks.sh"
skip_without git nm
# Clang takes half of GCC's time, and links every library that it is given, used or not.
if command -v clang++ >/dev/null; then export CC=clang CXX=clang++; fi

# A repository of the files as they are now, committed or not.
mkdir repository
tar -C "$checkout" --exclude=./.git --exclude=./build --exclude-tag-all=CMakeCache.txt -c . |
  tar -C repository -x
export GIT_CONFIG_GLOBAL=/dev/null
git -C repository init --quiet --initial-branch=main
git -C repository add --all
git -C repository -c user.name=test -c user.email=test@example.invalid commit --quiet -m Snapshot

# Without PkgConfig, libarchive, libdw and the like cannot be found either.
hidden=(-DCMAKE_DISABLE_FIND_PACKAGE_{CLI11,simdjson,PkgConfig,Curses,httplib,GTest,benchmark}"=ON")
build_consumer host 'C;CXX' -DFROM=git "-DURL=file://$work/repository" -DBUILD_SHARED_LIBS=ON \
  -DDWELL_INSTALL=ON -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
  --no-warn-unused-cli "${hidden[@]}"
expect_stall host/minimal
expect_stall host/broker
expect_few_libraries host/broker
grep -q '^CMAKE_BUILD_TYPE:STRING=$' host/CMakeCache.txt || fail "dwell set the host's build type"

cmake --install host --prefix first >/dev/null
mv first moved
expect_c_consumers "$work/moved"
expect_own_abseil "$work/moved"

library=$(find moved -name libdwell_telemetry.so)
readelf -d "$library" >dynamic.txt
grep -Eq 'SONAME.*\[libdwell_telemetry\.so\.[0-9]+\.[0-9]+\]' dynamic.txt || fail "no version"

# Each exported name is dwell's, and a public header declares it.
nm -D --defined-only --demangle --format=just-symbols "$library" "${library/telemetry/pmu}" |
  grep -v '^$\|:$' | sed -E 's/^(vtable|typeinfo|typeinfo name) for //; s/(\[abi|\().*//' >exported.txt
if grep -Ev '^dwell(_|::)' exported.txt; then fail "those symbols are not dwell's"; fi
grep -rohE '\w+' moved/include | sort -u >declared.txt
if grep -oE '\w+' exported.txt | sort -u | comm -23 - declared.txt | grep .; then
  fail "those names are exported, but are in no public header"
fi
# And the whole C API is there.
"$CC" -E -P moved/include/dwell/dwell_c.h | grep -oP '\bdwell_\w+(?=\()' | sort -u >c_api.txt
grep '^dwell_' exported.txt | sort | diff c_api.txt - || fail "the C API and its header differ"

build_consumer host 'C;CXX' -DFROM=subdirectory -DBUILD_SHARED_LIBS=OFF -DDWELL_INSTALL=OFF
readelf -d host/broker >dynamic.txt
if grep libdwell dynamic.txt; then fail "the static build needs a shared library"; fi
expect_stall host/minimal

rm host/broker
build_consumer host C
expect_stall host/broker
expect_few_libraries host/broker
