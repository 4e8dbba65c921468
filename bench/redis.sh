#!/usr/bin/env bash
# The share of redis-benchmark's throughput that dwell run takes, against a plain Redis.
default_pairs=300
# shellcheck source=bench/pairs.bash
source "$(dirname "$0")/pairs.bash"

servers=()
stop_servers() {
  ((${#servers[@]} == 0)) || kill "${servers[@]}"
  wait
  servers=()
}
trap 'stop_servers; rm -rf "$scratch"' EXIT

# serve MODE [PREFIX...]. The servers share one CPU, and their client has the other.
serve() {
  taskset -c 0 "${@:2}" redis-server --port 0 --unixsocket "$scratch/$1" --save '' \
    --dir "$scratch" >/dev/null &
  servers+=($!)
  until redis-cli -s "$scratch/$1" ping &>/dev/null; do
    kill -0 $!
    sleep 0.02
  done
}

# Prints the requests a second. A run is short, so that the two of a pair meet the same machine.
redis() {
  taskset -c 1 redis-benchmark -s "$scratch/$DWELL_MODE" -t set --csv "$@" |
    awk -F '"' '/^"SET"/ { print $4 }'
}

# Two processes of one program differ in speed by about 1%, so many take part.
before_pair() {
  (($1 % 6 == 0)) || return 0
  stop_servers
  serve off
  serve watch "$bin/dwell" run --quiet --
  for mode in off watch; do DWELL_MODE=$mode redis -n 2000 >/dev/null; done
}

print_heading "dwell run" request
compare "50 clients" redis -n 15000
compare "50, pipelined by 16" redis -n 150000 -P 16
compare "1 client" redis -n 3000 -c 1
echo "The target is a loss of 1% or less in each row."
