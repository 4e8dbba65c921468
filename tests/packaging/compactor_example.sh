#!/usr/bin/env bash
# compactor_example.sh PROGRAM: the stall of docs/walkthrough.md is blamed on the lock's holder.
program=$(realpath "$1")
# shellcheck source=tests/packaging/checks.sh
source "$(dirname "$0")/checks.sh"

DWELL_THRESHOLD=5ms "$program" 2>errors.txt
grep -q 'slow publish .* held by thread "compactor" in compact #' errors.txt ||
  fail "it printed: $(cat errors.txt)"
