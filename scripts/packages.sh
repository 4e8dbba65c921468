# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that each job needs. Sourced by ./run.

library_packages=(g++ cmake ninja-build pkg-config libabsl-dev libfmt-dev libspdlog-dev libdw-dev
  libtomlplusplus-dev nlohmann-json3-dev libpfm4-dev)
tool_packages=(libcli11-dev libsimdjson-dev libarchive-dev libncurses-dev
  libcpp-httplib-dev)
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev git jq zstd chromium linux-perf clang
  python3 dpkg-dev file tmux mosquitto-clients)
bench_packages=(libbenchmark-dev libzmq3-dev cppzmq-dev prometheus-cpp-dev libcivetweb-dev
  libcurl4-openssl-dev zlib1g-dev libseccomp-dev libpapi-dev libasio-dev jq)
sanitizer_packages=(clang libclang-rt-dev lld)
# Debian's default clang-tidy, 14, also checks the libraries' headers, which triples its time.
lint_packages=(git jq clang-format clang-22 clang-tidy-22 shellcheck)

is_debian() { grep -qsx 'ID=debian' /etc/os-release; }

can_be_root() { ((EUID == 0)) || command -v sudo >/dev/null; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# patiently APT_COMMAND...: tries again, for up to 20 minutes, while another process holds one of
# apt's locks. apt's own DPkg::Lock::Timeout covers dpkg's locks, but not the lists' or the cache's.
patiently() {
  local errors status deadline=$((SECONDS + 1200)) announced=false
  while true; do
    errors=$(as_root env LC_ALL=C DEBIAN_FRONTEND=noninteractive "$@" 2>&1 >/dev/null) &&
      status=0 || status=$?
    if ((status == 0 || SECONDS >= deadline)) || [[ $errors != *'Could not get lock'* ]]; then
      [[ -z $errors ]] || echo "$errors" >&2
      return "$status"
    fi
    $announced || echo "Waiting for apt: $(grep -m 1 -o 'Could not get lock.*' <<<"$errors")" >&2
    announced=true
    sleep 1
  done
}

apt_lists_are_fresh=false
update_apt_lists() {
  $apt_lists_are_fresh || patiently apt-get update -qq
  apt_lists_are_fresh=true
}

# apt_get install|satisfy PACKAGE...
apt_get() {
  if ! can_be_root; then
    echo "Packages are missing. As root, run: apt-get $*" >&2
    exit 1
  fi
  echo "Installing with apt-get: ${*:2}" >&2
  update_apt_lists
  patiently apt-get -qq --yes --no-install-recommends "$@"
}

# need PACKAGE...: installs those that are missing, and says so first.
need() {
  if ! is_debian; then
    echo "This is not Debian, so nothing is installed for you. The job needs your system's" \
      "equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} == 0)) || apt_get install "${missing[@]}"
}

# need_servers PROGRAM...: installing a server would start it as a service, so each that is missing
# is only unpacked into build/, with what it depends on installed.
need_servers() {
  local folder=$PWD/build/servers server
  PATH=$PATH:/usr/sbin:$folder/usr/bin:$folder/usr/sbin
  PATH=$PATH:/usr/lib/postgresql/15/bin:$folder/usr/lib/postgresql/15/bin
  is_debian && can_be_root || return 0  # The tests that need them will skip.
  for server in "$@"; do
    if command -v "$server" >/dev/null || [[ -d $folder/usr/share/doc/$server ]]; then continue; fi
    echo "Unpacking $server into $folder" >&2
    mkdir -p "$folder"
    update_apt_lists
    (cd "$folder" && apt-get download -qq -o "APT::Sandbox::User=$(id -un)" "$server")
    apt_get satisfy "$(dpkg-deb --field "$folder/$server"_*.deb Depends)"
    dpkg-deb -x "$folder/$server"_*.deb "$folder"
    rm "$folder/$server"_*.deb
    # Debian's redis-server is a link to a program of redis-tools.
    [[ $server != redis-server ]] || ln -sf /usr/bin/redis-check-rdb "$folder/usr/bin"
  done
}
