// One call of epoll_wait, poll, select or a variant, as the engine needs to know it.

#ifndef DWELL_TELEMETRY_PRELOAD_WAIT_H_
#define DWELL_TELEMETRY_PRELOAD_WAIT_H_

#include <poll.h>
#include <sys/select.h>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace dwell::preload {

inline constexpr std::int64_t kForever = INT64_MAX;

struct Wait {
  bool is_epoll() const { return epoll_fd >= 0; }
  // With no descriptors, a poll is a way to sleep.
  bool is_sleep() const { return !is_epoll() && count == 0; }

  // Calls visit(fd) for the descriptors that a poll or a select reads from. Only the first of a
  // long list are looked at, and then it returns false.
  template <typename Visit>
  bool ForEachRead(const Visit& visit) const {
    constexpr int kMostPolled = 64;
    constexpr int kWordBits = 64;
    for (int i = 0; polled != nullptr && i < std::min(count, kMostPolled); ++i) {
      if ((polled[i].events & POLLIN) != 0 && polled[i].fd >= 0) visit(polled[i].fd);
    }
    for (int first = 0; selected != nullptr && first < std::min(count, FD_SETSIZE);
         first += kWordBits) {
      auto bits = static_cast<std::uint64_t>(selected->fds_bits[first / kWordBits]);
      if (count - first < kWordBits) bits &= (std::uint64_t{1} << (count - first)) - 1;
      for (; bits != 0; bits &= bits - 1) visit(first + std::countr_zero(bits));
    }
    return count <= (polled != nullptr ? kMostPolled : FD_SETSIZE);
  }

  const void* caller = nullptr;
  std::uintptr_t stack = 0;  // Lower is deeper.
  std::int64_t timeout_us = 0;
  int epoll_fd = -1;
  int count = 0;  // The room for events, the length of `polled`, or the bound of `selected`.
  const pollfd* polled = nullptr;
  const fd_set* selected = nullptr;
};

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_WAIT_H_
