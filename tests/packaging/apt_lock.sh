#!/usr/bin/env bash
# ./run waits while one of apt's locks is held, and gives up at once on any other error.
# shellcheck source=tests/packaging/checks.sh
source "$(dirname "$0")/checks.sh"
# shellcheck source=scripts/packages.sh
source "$checkout/scripts/packages.sh"

can_be_root() { true; }
as_root() { "$@"; }
sleep() { true; }

# An apt-get that finds its lock held at the first try of each action.
mkdir bin
cat >bin/apt-get <<'END'
#!/usr/bin/env bash
[[ $* != *unknown* ]] || { echo "E: Unable to locate package unknown" >&2 && exit 100; }
[[ $1 == update ]] && lock=lists/lock || lock=dpkg/lock-frontend
echo "$lock" >>tries.txt
(($(grep -c "$lock" tries.txt) > 1)) && exit
echo "E: Could not get lock $lock. It is held by process 7 (apt-get)" >&2
exit 100
END
chmod +x bin/apt-get
PATH=$work/bin:$PATH

apt_get install known 2>said.txt || fail "it did not wait: $(cat said.txt)"
[[ $(xargs <tries.txt) == 'lists/lock lists/lock dpkg/lock-frontend dpkg/lock-frontend' ]] ||
  fail "it tried: $(cat tries.txt)"
(($(grep -c 'Waiting for apt.*process 7' said.txt) == 2)) || fail "it said: $(cat said.txt)"

if apt_get install unknown 2>said.txt; then fail "an unknown package was no error"; fi
grep -q 'Unable to locate' said.txt || fail "it said: $(cat said.txt)"
