#!/usr/bin/env bash
# headers.sh C_COMPILER CXX_COMPILER enabled|disabled: the public headers compile without a warning,
# with and without DWELL_DISABLE. In the state that is named, each also compiles alone. What a header
# lacks alone does not depend on the compiler, so two compilers can take a state each.
# shellcheck source=tests/packaging/checks.sh
source "$(dirname "$0")/checks.sh"
skip_without "$1" "$2"

export GLIBC_TUNABLES=glibc.malloc.hugetlb=1  # Compilers are quicker with huge pages.
read -ra absl_flags <<<"$(pkg-config --cflags absl_status | sed 's/-I/-isystem/g')"
flags=(-fsyntax-only -Werror -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef
  "-I$checkout/telemetry/include" "-I$checkout/pmu/include" "${absl_flags[@]}")

# compile 'HEADER...' COMPILER ARGUMENT...
compile() {
  # shellcheck disable=SC2086  # The headers are several words.
  { printf '#include <%s>\n' $1 && echo 'int main(void) { return 0; }'; } |
    "${@:2}" "${flags[@]}" - || fail "$1 with ${*:2}"
}

# What compiles without exceptions also compiles with them, as every other test shows.
cxx=("$2" -x c++ -std=c++20 -fno-exceptions -Wold-style-cast -Wnon-virtual-dtor)
telemetry=$(cd "$checkout/telemetry/include" && echo dwell/*.h)
pmu=$(cd "$checkout/pmu/include" && echo dwell/pmu/*.h)
if [[ $3 == enabled ]]; then
  for header in $telemetry $pmu; do compile "$header" "${cxx[@]}"; done
  compile "$telemetry" "${cxx[@]}" -DDWELL_DISABLE
else
  # dwell::pmu does not look at the macro.
  for header in $telemetry; do compile "$header" "${cxx[@]}" -DDWELL_DISABLE; done
  compile "$telemetry $pmu" "${cxx[@]}"
fi

for standard in c99 c17; do
  for switch in -UDWELL_DISABLE -DDWELL_DISABLE; do
    c=("$1" -x c "-std=$standard" -Wstrict-prototypes "$switch")
    compile dwell/dwell_c.h "${c[@]}"
    "${c[@]}" "${flags[@]}" consumer/broker.c || fail "the C example with ${c[*]}"
  done
done
