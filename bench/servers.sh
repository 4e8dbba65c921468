#!/usr/bin/env bash
# Real servers under dwell run, judged by what their clients saw. bench/servers/main.py has the flags.
exec /usr/bin/python3 -B "$(dirname "$0")/servers/main.py" "$@"
