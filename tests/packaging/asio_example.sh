#!/usr/bin/env bash
# asio_example.sh PROGRAM: every publish is measured, and the slow ones blame the commit.
program=$(realpath "$1")
# shellcheck source=tests/packaging/checks.sh
source "$(dirname "$0")/checks.sh"

"$program" >output.txt
grep -q '^1600 publishes' output.txt || fail "it printed: $(cat output.txt)"
grep -q '"kind":"slow_flow".*"why":"[^"]*commit #50' dwell.jsonl || fail "no flow blames the commit"
