#!/usr/bin/env bash
# installed.sh BUILD_FOLDER: installs dwell, moves the tree, and uses it from outside the checkout.
build=$(realpath "$1")
# shellcheck source=tests/packaging/checks.sh
source "$(dirname "$0")/checks.sh"

cmake --install "$build" --prefix first >/dev/null
mv first moved
if grep -rlF --include='*.cmake' --include='*.pc' -e "$work/first" -e "$checkout/" -e "$build/" moved; then
  fail "those installed files hold an absolute path"
fi

build_consumer both 'C;CXX' -DFROM=package "-DCMAKE_PREFIX_PATH=$work/moved"
expect_stall both/minimal
expect_few_libraries both/broker
cmake --build both --target own_abseil
expect_status_crosses both/own_abseil
expect_c_consumers "$work/moved"
expect_own_abseil "$work/moved"
expect_tools moved
