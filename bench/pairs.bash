# shellcheck shell=bash
# Compares a program's throughput or time with DWELL_MODE=watch and with off. Its arguments, as it
# is sourced, are BIN_FOLDER [PAIRS].
#
# The runs come in pairs, and take turns at going first, so that a drift in the machine's speed
# falls on both modes alike.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

bin=${1:-}
pairs=${2:-${default_pairs:?}}
if (($# > 2)) || [[ ! -d $bin || ! $pairs =~ ^[1-9][0-9]*$ ]] || ((pairs < 6)); then
  echo "usage: $0 BIN_FOLDER [PAIRS (6 or more; default $default_pairs)]" >&2
  exit 2
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset "${!DWELL_@}"
export DWELL_LOG=$scratch/dwell.jsonl

# Keeps dwell's notices and slow lines out of the table, unless the program fails.
quietly() {
  "$@" 2>"$scratch/stderr" || {
    cat "$scratch/stderr" >&2
    return 1
  }
}

median() { sort -g | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'; }

# run_if_watching COMMAND...: under dwell run in watch mode, and else alone.
run_if_watching() {
  if [[ $DWELL_MODE == watch ]]; then "$bin/dwell" run --quiet -- "$@"; else "$@"; fi
}

# before_pair NUMBER: a benchmark may define its own.
before_pair() { :; }

# run_pairs COMMAND...: each line of $scratch/pairs gets what it printed when off, and when watching.
run_pairs() {
  local pair off watch
  for ((pair = 0; pair < pairs; pair++)); do
    before_pair "$pair"
    if ((pair % 2 == 0)); then
      off=$(DWELL_MODE=off "$@")
      watch=$(DWELL_MODE=watch "$@")
    else
      watch=$(DWELL_MODE=watch "$@")
      off=$(DWELL_MODE=off "$@")
    fi
    echo "$off $watch"
  done >"$scratch/pairs"
}

# Prints the median of its input, the ends of its 95% interval, and the quartiles. The interval is
# the sign test's, which assumes nothing of how the noise is spread.
spread() {
  sort -g | awk '
    { v[NR] = $1 }
    END {
      k = int((NR + 1) / 2 - 0.98 * sqrt(NR))
      q = int((NR + 3) / 4)
      print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[k], v[NR + 1 - k], v[q], v[NR + 1 - q]
    }'
}

median_when_off() { cut -d ' ' -f 1 "$scratch/pairs" | median; }

# compare TITLE COMMAND...: the command prints a throughput.
compare() {
  run_pairs "${@:2}"
  awk '{ print 100 * (1 - $2 / $1) }' "$scratch/pairs" | spread |
    awk -v title="$1" -v off="$(median_when_off)" '{
      printf "%-20s %10.0f %9.2f %7.2f%% %7.2f to %6.2f%% %7.2f to %6.2f%%\n",
        title, off, 1e6 / off, $1, $2, $3, $4, $5
    }'
}

# compare_times TITLE TARGET COMMAND...: the command prints a time in microseconds.
compare_times() {
  run_pairs "${@:3}"
  awk '{ print $2 / $1 }' "$scratch/pairs" | spread |
    awk -v title="$1" -v target="$2" -v off="$(median_when_off)" '{
      printf "%-20s %9.1f %7.3f %7.3f to %5.3f %7.3f to %5.3f %7s\n",
        title, off / 1e3, $1, $2, $3, $4, $5, target
    }'
}

print_times_heading() {
  echo "Time under dwell run, over time alone: the median of $pairs pairs." \
    "Load average $(cut -d ' ' -f 1 /proc/loadavg)."
  printf '%-20s %9s %7s %16s %16s %7s\n' "" "ms alone" ratio "95% interval" quartiles target
}

# print_heading TO_WHAT UNIT
print_heading() {
  echo "Throughput lost to $1: the median of $pairs pairs. Load average $(cut -d ' ' -f 1 /proc/loadavg)."
  printf '%-20s %10s %9s %8s %18s %18s\n' "" "$2s/s" "us each" lost "95% interval" quartiles
}
