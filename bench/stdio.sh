#!/usr/bin/env bash
# How much longer a turn of 2 million stdio calls takes under dwell run.
default_pairs=60
# shellcheck source=bench/pairs.bash
source "$(dirname "$0")/pairs.bash"

save() {
  rm -f "$scratch/saved" "$DWELL_LOG"
  run_if_watching "$bin/dwell-bench-plain-save" "$scratch/saved"
  # The figure would mean nothing if the shim had not seen the turn.
  [[ $DWELL_MODE == off ]] || grep -q '"file_io"' "$DWELL_LOG" || {
    echo "$0: the log has no time in file_io" >&2
    return 1
  }
}

print_times_heading
compare_times "2 million calls" 1.05 save
