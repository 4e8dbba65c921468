# shellcheck shell=bash
# Configures, builds and tests a folder under build/. Sourced by ./run.

heading() { printf '\n== %s\n\n' "$1"; }

# configure NAME [CMAKE_ARGUMENT...]. Unity builds and -g1 take a third of the usual time.
configure() {
  # One batch for each target is the quickest from nothing, and small ones are after an edit.
  local batch=12
  [[ -z ${CI:-} ]] || batch=0
  cmake -S . -B "build/$1" -G Ninja --log-level=WARNING \
    -DCMAKE_UNITY_BUILD=ON "-DCMAKE_UNITY_BUILD_BATCH_SIZE=$batch" \
    -DCMAKE_CXX_FLAGS_RELWITHDEBINFO='-O2 -g1' -DDWELL_WERROR="${CI:-OFF}" "${@:2}" >&2
}

# build NAME [CMAKE_ARGUMENT...]
build() {
  configure "$@"
  cmake --build "build/$1" --parallel "$(nproc)" >&2
}

# run_tests NAME [CTEST_ARGUMENT...]
run_tests() {
  ctest --test-dir "build/$1" --parallel "$(nproc)" --output-on-failure --no-tests=error \
    --progress "${@:2}"
}
