# shellcheck shell=bash
# Configures, builds and tests a folder under build/. Sourced by ./run.

heading() { printf '\n== %s\n\n' "$1"; }

# with_huge_pages COMMAND...: compilers and clang-tidy take a fifth less time with them.
with_huge_pages() { GLIBC_TUNABLES=glibc.malloc.hugetlb=1 "$@"; }

# configure NAME [CMAKE_ARGUMENT...]. Unity builds and -g1 take a third of the usual time.
configure() {
  # One batch for each target is the quickest from nothing, and small ones are after an edit.
  local batch=12 flags=${CXXFLAGS:-}
  [[ -z ${CI:-} ]] || batch=0
  # GCC collects its garbage less often, for 1 GB more in each job.
  [[ -z ${CI:-} || ${CXX:-} == *clang* ]] || flags+=" --param=ggc-min-heapsize=1000000"
  cmake -S . -B "build/$1" -G Ninja --log-level=WARNING \
    -DCMAKE_UNITY_BUILD=ON "-DCMAKE_UNITY_BUILD_BATCH_SIZE=$batch" "-DCMAKE_CXX_FLAGS=$flags" \
    -DCMAKE_CXX_FLAGS_RELWITHDEBINFO='-O2 -g1' -DDWELL_WERROR="${CI:-OFF}" "${@:2}" >&2
}

# build NAME [CMAKE_ARGUMENT...]
build() {
  configure "$@"
  with_huge_pages cmake --build "build/$1" --parallel "$(nproc)" >&2
}

# run_tests NAME [CTEST_ARGUMENT...]
run_tests() {
  ctest --test-dir "build/$1" --parallel "$(nproc)" --output-on-failure --no-tests=error \
    --progress "${@:2}"
}
