#!/usr/bin/env bash
# Runs dwell-sim, and then Redis under dwell run, at full load with faults, mode changes, scrapes,
# dumps and log rotation. Fails unless dwell's memory, descriptors and disk level off, and every
# event is accounted for.
#
#   bench/soak.sh [BIN_FOLDER] [DURATION_OF_EACH]
set -euo pipefail
export LC_ALL=C

root=$(dirname "$0")/..
bin=$root/build/release/bin
if [[ -d ${1:-} ]]; then
  bin=$1
  shift
fi
declare -A unit_seconds=([s]=1 [m]=60 [h]=3600)
seconds=0
if (($# <= 1)) && [[ ${1:-10m} =~ ^([1-9][0-9]{0,5})([smh])$ ]]; then
  seconds=$((BASH_REMATCH[1] * ${unit_seconds[${BASH_REMATCH[2]}]}))
fi
if ((seconds < 20)); then
  echo "usage: bench/soak.sh [BIN_FOLDER] [DURATION, such as 30s, 10m or 2h; at least 20s]" >&2
  exit 2
fi

readonly log_cap_kib=512 profile_cap_kib=4096 dump_cap_kib=8192
# The most that the last third of the run may exceed the middle third by. A pipe, a sampler or a
# client can be open at any one sample.
readonly rss_slack_kib=1024 descriptor_slack=2

scratch=$(mktemp -d)
socket=$scratch/dwell.sock
logs=$scratch/logs
recorder=/dev/shm/dwell-soak-$$
started=()
clean_up() {
  ((${#started[@]} == 0)) || kill "${started[@]}" 2>/dev/null || true
  wait
  rm -rf "$scratch" "$recorder"
}
trap clean_up EXIT

die() {
  echo "soak: $1; the daemon's last lines:" >&2
  tail -n 5 "$scratch/stderr" >&2
  exit 1
}

cat >"$scratch/dwell.toml" <<END
profile_threshold = 0
recorder.dump_max_size = "${dump_cap_kib}KiB"
[log]
max_size = "${log_cap_kib}KiB"
profile_max_size = "${profile_cap_kib}KiB"
summary_interval = "2s"
readable = false
END
unset "${!DWELL_@}"
export DWELL_CONFIG=$scratch/dwell.toml DWELL_LOG=$logs/dwell.jsonl DWELL_SOCKET=$socket

# start SOCKET COMMAND...: returns once the command has made that socket.
start() {
  rm -rf "$logs"
  mkdir "$logs"
  "${@:2}" >"$scratch/result.json" 2>"$scratch/stderr" &
  started=($!)
  local try
  for ((try = 0; try < 100; try++)); do
    [[ -S $1 ]] && return
    sleep 0.1
  done
  die "no socket after 10 s"
}

# Prints the resident KiB and the open descriptors of the process $observer, and the KiB of logs.
sample() {
  local descriptors=("/proc/$observer/fd"/*) rss disk
  rss=$(awk '/^VmRSS:/ { print $2 }' "/proc/$observer/status")
  disk=$(find "$logs" -ignore_readdir_race -type f -printf '%s\n' |
    awk '{ bytes += $1 } END { print int(bytes / 1024) }')
  echo "$rss ${#descriptors[@]} $disk"
}

# exercise COMMAND...: prints a sample after each mode change and scrape. At every tenth, it takes a
# dump and runs the command.
exercise() {
  local modes=(profile watch profile off watch) end=$((SECONDS + seconds))
  for ((rounds = 0; SECONDS < end; rounds++)); do
    "$bin/dwell" mode "${modes[rounds % ${#modes[@]}]}" >/dev/null ||
      die "dwell mode failed"
    sleep 0.3
    "$bin/dwell" stats --prometheus >"$scratch/metrics" || die "a scrape failed"
    grep -q '^dwell_event_cost_seconds_count' "$scratch/metrics" || die "a scrape had no events"
    if ((rounds % 10 == 0)); then
      "$bin/dwell" dump soak >/dev/null || die "dwell dump failed"
      "$@" >/dev/null || die "$* failed"
    fi
    sample
  done
}

failures=0
# check TEXT COMMAND...
check() {
  local result=ok
  "${@:2}" >/dev/null || result=FAILED failures=$((failures + 1))
  printf '%-7s%s\n' "$result" "$1"
}

# median_of_third COLUMN THIRD, which counts from 0.
median_of_third() {
  awk -v column="$1" -v third="$2" -v rounds="$rounds" \
    'int(3 * (NR - 1) / rounds) == third { print $column }' "$scratch/samples" |
    sort -n | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'
}

# check_level NAME COLUMN SLACK
check_level() {
  local first middle last
  first=$(median_of_third "$2" 0) middle=$(median_of_third "$2" 1) last=$(median_of_third "$2" 2)
  check "$1, by thirds of the run: $first, $middle, $last" test "$last" -le $((middle + $3))
}

# check_result TEXT CONDITION: both are jq, over what dwell-sim printed.
check_result() {
  check "$(jq -r "\"$1\"" "$scratch/result.json")" jq -e "$2" "$scratch/result.json"
}

read_dumps() {
  local dump
  for dump in "$logs"/*.dump; do
    "$bin/dwell" recover --no-history "$dump" 2>&1 >/dev/null | grep -v 'the history has' && return 1
  done
  return 0
}

check_levels_and_files() {
  local most_disk caps=$((log_cap_kib + profile_cap_kib + dump_cap_kib))
  echo "$rounds mode changes and scrapes in $seconds s"
  check_level "resident KiB" 1 "$rss_slack_kib"
  check_level "descriptors" 2 "$descriptor_slack"
  most_disk=$(cut -d ' ' -f 3 "$scratch/samples" | sort -n | tail -n 1)
  check "KiB of logs and dumps: at most $most_disk, under caps of $caps" test "$most_disk" -le "$caps"
  check "both logs rotated" ls "$logs"/dwell{,.profile}.1.jsonl
  check "every line that is left is whole" jq empty "$logs"/*.jsonl
  check "every dump that is left is whole" read_dumps
}

echo "soak: dwell-sim, for $seconds s" >&2
start "$socket" env "DWELL_RECORDER=$recorder" "$bin/dwell-sim" "$root/config/workloads/soak.toml" \
  --forever --json
observer=${started[0]}
exercise test -s "$recorder" >"$scratch/samples"
kill "$observer"
wait "$observer" || die "dwell-sim exited with $?"
check_levels_and_files
check "the recorder's file is gone" test ! -e "$recorder"
check_result '\(.delivered) messages were delivered, through \([.faults[].injected] | add) faults' \
  '.ok and all(.faults[]; .injected > 0)'
# shellcheck disable=SC2016  # These variables are jq's.
check_result 'of \([.resources[].events[]] | add) events, \([.resources[].events_while_off[]] | add) began while off, and dwell counted \([.dwell.events[].count] | add)' \
  '([.resources[] as $r | $r.events | keys[] | [$r.resource, ., $r.events[.] - $r.events_while_off[.]]]
    | map(select(.[2] > 0)) | sort) ==
   ([.dwell.events[] | select(.count > 0) | [.resource, .event, .count]] | sort)'
check_result '\(.dwell | "\(.slow_written) written + \(.slow_suppressed) suppressed + \(.slow_dropped) dropped, of \([.events[].slow] | add) slow")' \
  '.dwell | .slow_written > 0 and
   .slow_written + .slow_suppressed + .slow_dropped == ([.events[].slow] | add)'

echo "soak: Redis under dwell run, for $seconds s" >&2
redis=$scratch/redis.sock
# shellcheck disable=SC2016  # The inner shell expands these. The address starts with a pid, in hex.
start "$redis" "$bin/dwell" run --quiet -- sh -c 'echo "$$ ${DWELL_OBSERVER%%:*}" >"$0"; exec "$@"' \
  "$scratch/pids" redis-server --port 0 --unixsocket "$redis" --save '' --dir "$scratch" \
  --enable-debug-command yes
read -r server observer <"$scratch/pids"
observer=$((16#$observer))
timeout $((seconds + 30)) redis-benchmark -s "$redis" -t set,get -c 4 -l -q &>/dev/null &
started+=($!)
exercise redis-cli -s "$redis" debug sleep 0.05 >"$scratch/samples"
"$bin/dwell" mode watch >/dev/null
sleep 0.3
kill -KILL "$server"
wait "${started[0]}" || true
check_levels_and_files
"$bin/dwell" report "$logs" --json >"$scratch/result.json"
check_result 'the kill has a record and the dump \(.exits[0].dump)' '.exits[0] | .signal == 9 and has("dump")'
((failures == 0))
