#!/usr/bin/env bash
# run.sh BIN_FOLDER [TRIAL...]: runs programs that know nothing of dwell, alone and then under
# dwell run, and fails if what their clients saw differs.
#
# Each trial_NAME takes the words to put before its program, and prints what was seen.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C.UTF-8

# PostgreSQL refuses to run as root, and root would hide permission faults.
if ((EUID == 0)); then
  exec setpriv --reuid=65534 --regid=65534 --clear-groups "$0" "$@"
fi

dwell=$(realpath "$1")/dwell
trials=("${@:2}")
((${#trials[@]} > 0)) || trials=(postgresql nginx cpython)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset "${!DWELL_@}"
export HOME=$work

# serve COMMAND...: starts the server, which ends with its trial at the latest.
serve() {
  "$@" >server.out 2>&1 &
  server=$!
  trap 'kill "$server" 2>/dev/null || true' EXIT
}

# stop SIGNAL
stop() {
  kill "-$1" "$server"
  wait "$server" && echo "status 0" || echo "status $?"
  trap - EXIT
}

eventually() {
  local tries
  for ((tries = 0; tries < 300; tries++)); do
    if "$@" &>/dev/null; then return; fi
    sleep 0.1
  done
  cat server.out >&2
  return 1
}

trial_postgresql() {
  export PGHOST=127.0.0.1 PGDATABASE=postgres PGUSER=trial PGPORT
  PGPORT=$(/usr/bin/python3 -c 'import socket
print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  initdb --username "$PGUSER" --auth trust --no-sync data >/dev/null
  serve "$@" postgres -D data -h "$PGHOST" -k "$PWD"
  eventually pg_isready
  psql -Atc 'select inet_client_addr(), inet_server_addr()'
  pgbench --initialize --quiet 2>/dev/null
  pgbench --client 4 --transactions 200 --random-seed 1 2>/dev/null | grep -E 'processed|failed'
  psql -Atc 'select count(*), sum(delta) from pgbench_history'
  stop INT
  pg_controldata data | grep 'cluster state'
}

trial_nginx() {
  local word request
  configure() {
    echo "daemon off; worker_processes 2; pid nginx.pid; error_log stderr; events {}
      http { access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
        uwsgi_temp_path .; scgi_temp_path .;
        server { listen unix:$PWD/http.sock; return 200 $1; } }" >nginx.conf
  }
  get() { curl --silent --fail --noproxy '*' --unix-socket http.sock http://localhost/; }
  # shellcheck disable=SC2317  # `eventually` calls it.
  says() { [[ $(get) == "$1" ]]; }
  configure first
  serve "$@" nginx -e stderr -p "$PWD" -c nginx.conf
  eventually says first
  for word in second third; do
    configure "$word"
    kill -HUP "$server"
    for ((request = 0; request < 100; request++)); do get >/dev/null; done
    eventually says "$word"
    echo "no request failed, and it says $word"
    (($# == 0)) || "$dwell" stats --socket ../dwell.sock >/dev/null
  done
  stop QUIT
}

# Without -u, none of these tests reaches beyond this host.
trial_cpython() {
  "$@" /usr/bin/python3 -m test --timeout 900 --junit-xml results.xml \
    test_asyncio test_subprocess test_selectors >tests.out 2>&1 || true
  /usr/bin/python3 -c 'import xml.etree.ElementTree as tree
for case in tree.parse("results.xml").iter("testcase"):
    print(case.get("name"), *(c.tag for c in case if c.tag in ("error", "failure", "skipped")))'
}

status=0
for trial in "${trials[@]}"; do
  folder=$work/$trial
  mkdir -p "$folder"/{alone,watched}
  (cd "$folder/alone" && "trial_$trial") >"$folder/alone.txt"
  (cd "$folder/watched" && "trial_$trial" "$dwell" run --quiet --log "$folder/dwell.jsonl" \
    --socket "$folder/dwell.sock" --) >"$folder/watched.txt"
  turns=$(cat "$folder"/dwell*.jsonl | jq -n '[inputs | select(.kind == "summary").interval.count] | add')
  if diff "$folder"/{alone,watched}.txt && [[ -s $folder/alone.txt && $turns != null ]]; then
    echo "$trial: the same $(wc -l <"$folder/alone.txt") results; dwell measured $turns turns"
  else
    echo "$trial: FAILED; dwell measured $turns turns" >&2
    status=1
  fi
done
((status == 0))
