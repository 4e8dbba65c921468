// The calls in which a thread does nothing but wait for another, or for a signal.

#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include <csignal>

#include "telemetry/preload/wrapper.h"

namespace dwell::preload {
namespace {

DWELL_INLINE auto Park(const auto& call) {
  if (!InTurn() || in_vfork_child) return call();
  CallStamp stamp;
  BeginPark(stamp, call.caller);
  return ForwardAndEnd<EndPark>(call, stamp);
}

}  // namespace

DWELL_WRAP_VERSIONS(pthread_cond_wait, "GLIBC_2.2.5", "GLIBC_2.3.2", (condition, mutex),
                    Park(call));
DWELL_WRAP_VERSIONS(pthread_cond_timedwait, "GLIBC_2.2.5", "GLIBC_2.3.2",
                    (condition, mutex, deadline), Park(call));
DWELL_WRAP(pthread_cond_clockwait, (condition, mutex, clock, deadline), Park(call));
DWELL_WRAP(pthread_barrier_wait, (barrier), Park(call));
DWELL_WRAP(pthread_join, (thread, result), Park(call));
DWELL_WRAP(cnd_wait, (condition, mutex), Park(call));
DWELL_WRAP(cnd_timedwait, (condition, mutex, deadline), Park(call));
DWELL_WRAP(sem_wait, (semaphore), Park(call));
DWELL_WRAP(sem_timedwait, (semaphore, deadline), Park(call));
DWELL_WRAP(sem_clockwait, (semaphore, clock, deadline), Park(call));
DWELL_WRAP(pause, (), Park(call));
DWELL_WRAP(sigsuspend, (mask), Park(call));
DWELL_WRAP(sigwait, (signals, number), Park(call));
DWELL_WRAP(sigwaitinfo, (signals, info), Park(call));
DWELL_WRAP(sigtimedwait, (signals, info, timeout), Park(call));

// Rust, Erlang, Abseil and libstdc++ wait on futexes through syscall(2). Like libc's, this one
// takes six arguments whatever the call, and any other call leaves it by a jump.
DWELL_FIND_NEXT(syscall, "syscall");
static_assert(std::is_same_v<decltype(PointerTo(&::syscall)), long (*)(long, ...)>);

// Its arguments must all fit in registers. A seventh would be stored in place of wrap_syscall's
// own, which most callers never pass: that word is then a variable of theirs. It is reached by a
// jump, so its return address is in the host.
static __attribute__((noinline)) long ParkOnFutex(long word, long operation, long value,
                                                  long timeout, long other_word, long bits) {
  return Park(DWELL_CALL(
      DWELL_NEXT(syscall)(SYS_futex, word, operation, value, timeout, other_word, bits)));
}

DWELL_EXPORT long wrap_syscall(long, long, long, long, long, long, long) asm("syscall");
long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
  const int command = static_cast<int>(b) & FUTEX_CMD_MASK;
  if (number == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET))
    return ParkOnFutex(a, b, c, d, e, f);
  if (number == SYS_signalfd4) NoteSignalfd();
  return DWELL_NEXT(syscall)(number, a, b, c, d, e, f);
}

}  // namespace dwell::preload
