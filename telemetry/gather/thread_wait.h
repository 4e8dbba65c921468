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
  // Whether two looks found the thread in the same call.
  bool IsLike(const ThreadWait& other) const {
    return state == other.state && syscall == other.syscall && address == other.address &&
           stack_pointer == other.stack_pointer && wchan == other.wchan && fd == other.fd &&
           futex.word == other.futex.word;
  }

  // "running", "sleeping", "disk_wait", "uninterruptible" or "stopped".
  const char* StateName() const;
  bool running() const { return state == 'R'; }
  // By a signal, a debugger or a cgroup's freezer.
  bool stopped() const;
  // Whether the system call is one that threads wait for work in.
  bool IsWaitForWork() const;

  bool IsRead() const { return syscall.starts_with("read") || syscall.starts_with("recv"); }
  bool IsWrite() const { return syscall.starts_with("write") || syscall.starts_with("send"); }
  bool IsOnFileLock() const;

  struct Futex {
    std::uint64_t word = 0;  // Its address; 0 in any other call.
    int operation = 0;
    std::uint32_t value = 0;
  };

  // What the descriptor of its call leads to. DescribeDescriptor fills it in.
  struct Object {
    enum class Kind : std::uint8_t { kUnknown, kFile, kPipe, kSocket, kTerminal };

    Kind kind = Kind::kUnknown;
    std::string name;  // A path or a peer; empty if it has neither.
    bool peer_is_not_reading = false;
  };

  std::string thread_name;

  char state = 0;  // As ps shows it.
  // The kernel hides these from a process that has changed its user.
  std::string syscall;
  std::uint64_t address = 0;  // Where the call was made.
  std::uint64_t stack_pointer = 0;
  int fd = -1;
  Futex futex;
  Object object;
  std::string wchan;        // The kernel function that it sleeps in.
  bool is_on_lock = false;  // Its futex is waited on as glibc's locks do.
};

// Whether a thread that sleeps in this kernel function is frozen.
constexpr bool IsInFreezer(std::string_view wchan) {
  return wchan == "do_freezer_trap" || wchan == "get_signal" || wchan == "__refrigerator";
}

// Empty without /proc, or if the thread has gone.
std::optional<ThreadWait> ReadThreadWait(const Target& target, int tid);

// For a socket this may take a millisecond.
void DescribeDescriptor(const Target& target, ThreadWait& wait);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_THREAD_WAIT_H_
