// The calls in which a thread waits for work.

#include <gnu/libc-version.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>

#include "telemetry/preload/fortified.h"
#include "telemetry/preload/loop_tracker.h"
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

DWELL_INLINE int WaitForEvents(const auto& call, bool is_epoll, std::int64_t timeout_us,
                               CallKind kind_in_handler) {
  if (in_vfork_child) return call();
  CallStamp stamp;
  BeginWait(stamp,
            {call.caller, reinterpret_cast<std::uintptr_t>(call.stack), is_epoll, timeout_us},
            kind_in_handler);
  return ForwardAndEnd<EndWait>(call, stamp);
}

DWELL_INLINE int Epoll(const auto& call, std::int64_t timeout_us) {
  return WaitForEvents(call, /*is_epoll=*/true, timeout_us, CallKind::kPoll);
}

// With no descriptors, it is a way to sleep.
DWELL_INLINE int Poll(const auto& call, nfds_t descriptors, std::int64_t timeout_us) {
  return WaitForEvents(call, /*is_epoll=*/false, timeout_us,
                       descriptors == 0 ? CallKind::kSleep : CallKind::kPoll);
}

DWELL_INLINE int Park(const auto& call) {
  if (!InTurn() || in_vfork_child) return call();
  CallStamp stamp;
  BeginPark(stamp, call.caller);
  return ForwardAndEnd<EndPark>(call, stamp);
}

// glibc 2.34 lacks epoll_pwait2, and a dlsym that fails allocates a message for dlerror.
constinit Next next_epoll_pwait2("epoll_pwait2");
bool HasEpollPwait2() { return strverscmp(gnu_get_libc_version(), "2.35") >= 0; }
const bool found_epoll_pwait2 = HasEpollPwait2() && next_epoll_pwait2.Get() != nullptr;

DWELL_INLINE int EpollIfInLibc(const auto& call, const timespec* timeout) {
  if (found_epoll_pwait2 || HasEpollPwait2()) return Epoll(call, From(timeout));
  errno = ENOSYS;
  return -1;
}

}  // namespace

DWELL_WRAP(epoll_wait, (fd, events, count, timeout_ms), Epoll(call, FromMs(timeout_ms)));
DWELL_WRAP(epoll_pwait, (fd, events, count, timeout_ms, mask), Epoll(call, FromMs(timeout_ms)));
DWELL_WRAP_AS(epoll_pwait2, epoll_pwait2, "epoll_pwait2", (fd, events, count, timeout, mask),
              EpollIfInLibc(call, timeout));
DWELL_WRAP(poll, (fds, count, timeout_ms), Poll(call, count, FromMs(timeout_ms)));
DWELL_WRAP(__poll_chk, (fds, count, timeout_ms, room), Poll(call, count, FromMs(timeout_ms)));
DWELL_WRAP(ppoll, (fds, count, timeout, mask), Poll(call, count, From(timeout)));
DWELL_WRAP(__ppoll_chk, (fds, count, timeout, mask, room), Poll(call, count, From(timeout)));
DWELL_WRAP(select, (count, reads, writes, errors, timeout), Poll(call, count, From(timeout)));
DWELL_WRAP(pselect, (count, reads, writes, errors, timeout, mask),
           Poll(call, count, From(timeout)));

DWELL_WRAP_VERSIONS(pthread_cond_wait, "GLIBC_2.2.5", "GLIBC_2.3.2", (condition, mutex),
                    Park(call));
DWELL_WRAP_VERSIONS(pthread_cond_timedwait, "GLIBC_2.2.5", "GLIBC_2.3.2",
                    (condition, mutex, deadline), Park(call));
DWELL_WRAP(pthread_cond_clockwait, (condition, mutex, clock, deadline), Park(call));
DWELL_WRAP(pthread_join, (thread, result), Park(call));
DWELL_WRAP(sem_wait, (semaphore), Park(call));
DWELL_WRAP(sem_timedwait, (semaphore, deadline), Park(call));
DWELL_WRAP(sem_clockwait, (semaphore, clock, deadline), Park(call));
DWELL_WRAP(pause, (), Park(call));
DWELL_WRAP(sigsuspend, (mask), Park(call));
DWELL_WRAP(sigwait, (signals, number), Park(call));
DWELL_WRAP(sigwaitinfo, (signals, info), Park(call));
DWELL_WRAP(sigtimedwait, (signals, info, timeout), Park(call));

}  // namespace dwell::preload
