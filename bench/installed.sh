#!/usr/bin/env bash
# The hot loops of dwell-bench-hot-path as a user's program has them: compiled with nothing but -O2,
# and linked to an installed dwell. Further arguments go to the benchmark.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1/.." --prefix "$work/dwell" >/dev/null
PKG_CONFIG_PATH=$(dirname "$(find "$work/dwell" -name dwell.pc)")
export PKG_CONFIG_PATH
read -ra flags <<<"$(pkg-config --cflags --libs dwell benchmark spdlog)"
c++ -std=c++20 -O2 -I "$checkout" "$checkout"/bench/hot_path/*.cc "${flags[@]}" -o "$work/hot-path"
"$work/hot-path" "${@:2}"
