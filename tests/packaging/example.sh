#!/usr/bin/env bash
# example.sh PROGRAM: runs a build of minimal.cc, broker.c or every_call.cc, and checks its log.
program=$(realpath "$1")
# shellcheck source=tests/packaging/checks.sh
source "$(dirname "$0")/checks.sh"

if [[ $program == *every-call ]]; then
  "$program"
  grep -q '"kind":"mark".*"done"' dwell*.jsonl || fail "the mark is not in the log"
  grep -q '"kind":"summary".*"turn"' dwell.jsonl || fail "the events are not in the log"
else
  expect_stall "$program"
fi
