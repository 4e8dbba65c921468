// What a watched thread is doing now, from /proc. It needs no signal and no
// privilege.

#ifndef DWELL_TELEMETRY_GATHER_THREAD_WAIT_H_
#define DWELL_TELEMETRY_GATHER_THREAD_WAIT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "telemetry/gather/target.h"

namespace dwell::internal {

struct ThreadWait {
  bool operator==(const ThreadWait&) const = default;

  // "running", "sleeping", "disk_wait", "uninterruptible" or "stopped".
  const char* StateName() const;
  bool running() const { return state == 'R'; }
  // By a signal, a debugger or a cgroup's freezer.
  bool stopped() const;
  // Whether the system call is one that threads wait for work in.
  bool IsWaitForWork() const;

  // Such as "waiting on a futex"; empty if the kernel gave nothing to go by.
  std::string Phrase() const;

  char state = 0;  // As ps shows it.
  // The kernel hides these two from a process that has changed its user.
  std::string syscall;
  std::uint64_t address = 0;  // Where the call was made.
  std::string wchan;          // The kernel function that it sleeps in.
  bool is_on_lock = false;    // Its futex is waited on as glibc's locks do.
};

// Whether a thread that sleeps in this kernel function is frozen.
constexpr bool IsInFreezer(std::string_view wchan) {
  return wchan == "do_freezer_trap" || wchan == "get_signal" || wchan == "__refrigerator";
}

// Empty without /proc, or if the thread has gone.
std::optional<ThreadWait> ReadThreadWait(const Target& target, int tid);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_THREAD_WAIT_H_
