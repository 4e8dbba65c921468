#!/usr/bin/env bash
# How much longer a shell takes to run 200 short processes under dwell run.
default_pairs=40
# shellcheck source=bench/pairs.bash
source "$(dirname "$0")/pairs.bash"

cat >"$scratch/loop.bash" <<'END'
began=${EPOCHREALTIME/./}
for ((i = 0; i < 200; i++)); do /bin/true; done
echo $((${EPOCHREALTIME/./} - began))
END

loop_alone() { run_if_watching bash "$scratch/loop.bash"; }

whole_command() {
  local began=${EPOCHREALTIME/./}
  loop_alone >/dev/null
  echo $((${EPOCHREALTIME/./} - began))
}

print_times_heading
compare_times "200 processes" 1.5 loop_alone
compare_times "with start and end" 1.5 whole_command
