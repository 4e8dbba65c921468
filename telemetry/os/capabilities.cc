#include "telemetry/os/capabilities.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace dwell::internal {
namespace {

struct Capabilities {
  bool ReadFrom(int tid) {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, tid};
    return syscall(SYS_capget, &header, words) == 0;
  }

  __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3] = {};
};

}  // namespace

bool HasCapabilities() noexcept {
  Capabilities own;
  return own.ReadFrom(0) && (own.words[0].permitted | own.words[1].permitted) != 0;
}

CapabilityFollower::CapabilityFollower(bool enabled) noexcept
    : enabled_(enabled), starter_tid_(static_cast<int>(syscall(SYS_gettid))) {}

bool CapabilityFollower::Follow() const noexcept {
  Capabilities own;
  if (!enabled_ || !own.ReadFrom(0) || (own.words[0].permitted | own.words[1].permitted) == 0)
    return false;
  // The host may lower an effective capability for a while, and so may raise it again.
  Capabilities wanted = own;
  for (__user_cap_data_struct& word : wanted.words) word.effective = word.permitted;
  for (const int tid : {getpid(), starter_tid_}) {
    Capabilities host;
    if (!host.ReadFrom(tid)) continue;
    for (std::size_t i = 0; i < std::size(host.words); ++i) {
      wanted.words[i].permitted &= host.words[i].permitted;
      wanted.words[i].effective &= host.words[i].effective;
      wanted.words[i].inheritable &= host.words[i].inheritable;
    }
  }
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  return std::memcmp(wanted.words, own.words, sizeof own.words) != 0 &&
         syscall(SYS_capset, &header, wanted.words) == 0;
}

// All threads wake at the same moment of each second, which leaves the machine idle for the rest.
std::chrono::nanoseconds CapabilityFollower::Limit(std::chrono::nanoseconds wait) const noexcept {
  constexpr std::chrono::seconds kLongest{1};
  if (!enabled_ || wait < kLongest / 4 || !HasCapabilities()) return wait;
  return std::min<std::chrono::nanoseconds>(
      wait, kLongest - std::chrono::steady_clock::now().time_since_epoch() % kLongest);
}

}  // namespace dwell::internal
