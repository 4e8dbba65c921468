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

# Each link in the manual leads to a file, and to a heading in it if it names one.
while IFS=: read -r page link; do
  file=${link%%#*}
  target=$(dirname "$page")/${file:-${page##*/}}
  [[ -e $target ]] || fail "$page links to $link, which is not installed"
  [[ $link != *#* ]] ||
    sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}' "$target" |
    grep -x -- "${link#*#}" >/dev/null || fail "$page links to $link, which is no heading"
done < <(grep -roP --include='*.md' '\]\(\K(?!https?:)[^) ]+(?=\))' moved/share/doc)

build_consumer both 'C;CXX' -DFROM=package "-DCMAKE_PREFIX_PATH=$work/moved"
expect_stall both/minimal
expect_few_libraries both/broker
cmake --build both --target own_abseil
expect_status_crosses both/own_abseil
expect_c_consumers "$work/moved"
expect_own_abseil "$work/moved"
expect_tools moved
