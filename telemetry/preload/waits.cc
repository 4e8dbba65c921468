// The calls in which a thread waits for descriptors.

#include <gnu/libc-version.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>

#include "telemetry/preload/fortified.h"
#include "telemetry/preload/wait.h"
#include "telemetry/preload/wrapper.h"

#if !__GLIBC_PREREQ(2, 35)
extern "C" int epoll_pwait2(int, epoll_event*, int, const timespec*, const sigset_t*);
#endif

namespace dwell::preload {
namespace {

constexpr std::time_t kAsGoodAsForever = 24 * 3600;

std::int64_t FromMs(int ms) { return ms < 0 ? kForever : ms * std::int64_t{1000}; }

std::int64_t From(const timeval* time) {
  if (time == nullptr || time->tv_sec < 0 || time->tv_sec > kAsGoodAsForever) return kForever;
  const auto microseconds = static_cast<int>(time->tv_usec);
  return microseconds < 0 ? kForever : time->tv_sec * 1'000'000 + microseconds;
}

std::int64_t From(const timespec* time) {
  if (time == nullptr) return kForever;
  const timeval rounded{time->tv_sec, time->tv_nsec / 1000};
  return From(&rounded);
}

DWELL_INLINE int WaitForEvents(const auto& call, Wait wait) {
  if (in_vfork_child) return call();
  wait.caller = call.caller;
  wait.stack = reinterpret_cast<std::uintptr_t>(call.stack);
  CallStamp stamp;
  BeginWait(stamp, wait);
  const int ready = call();
  EndWait(stamp, ready);
  return ready;
}

DWELL_INLINE int Epoll(const auto& call, int fd, int room, std::int64_t timeout_us) {
  return WaitForEvents(call, {.timeout_us = timeout_us, .epoll_fd = fd, .count = room});
}

DWELL_INLINE int Poll(const auto& call, const pollfd* polled, nfds_t count,
                      std::int64_t timeout_us) {
  return WaitForEvents(call, {.timeout_us = timeout_us,
                              .count = static_cast<int>(std::min<nfds_t>(count, INT32_MAX)),
                              .polled = polled});
}

DWELL_INLINE int Select(const auto& call, int count, const fd_set* reads, std::int64_t timeout_us) {
  return WaitForEvents(call, {.timeout_us = timeout_us, .count = count, .selected = reads});
}

// glibc 2.34 lacks epoll_pwait2, and a dlsym that fails allocates a message for dlerror.
constinit Next next_epoll_pwait2("epoll_pwait2");
bool HasEpollPwait2() { return strverscmp(gnu_get_libc_version(), "2.35") >= 0; }
const bool found_epoll_pwait2 = HasEpollPwait2() && next_epoll_pwait2.Get() != nullptr;

DWELL_INLINE int EpollIfInLibc(const auto& call, int fd, int room, const timespec* timeout) {
  if (found_epoll_pwait2 || HasEpollPwait2()) return Epoll(call, fd, room, From(timeout));
  errno = ENOSYS;
  return -1;
}

}  // namespace

DWELL_WRAP(epoll_wait, (fd, events, count, timeout_ms), Epoll(call, fd, count, FromMs(timeout_ms)));
DWELL_WRAP(epoll_pwait, (fd, events, count, timeout_ms, mask),
           Epoll(call, fd, count, FromMs(timeout_ms)));
DWELL_WRAP_AS(epoll_pwait2, epoll_pwait2, "epoll_pwait2", (fd, events, count, timeout, mask),
              EpollIfInLibc(call, fd, count, timeout));

DWELL_WRAP(poll, (fds, count, timeout_ms), Poll(call, fds, count, FromMs(timeout_ms)));
DWELL_WRAP(__poll_chk, (fds, count, timeout_ms, room), Poll(call, fds, count, FromMs(timeout_ms)));
DWELL_WRAP(ppoll, (fds, count, timeout, mask), Poll(call, fds, count, From(timeout)));
DWELL_WRAP(__ppoll_chk, (fds, count, timeout, mask, room), Poll(call, fds, count, From(timeout)));
DWELL_WRAP(select, (count, reads, writes, errors, timeout),
           Select(call, count, reads, From(timeout)));
DWELL_WRAP(pselect, (count, reads, writes, errors, timeout, mask),
           Select(call, count, reads, From(timeout)));

}  // namespace dwell::preload
