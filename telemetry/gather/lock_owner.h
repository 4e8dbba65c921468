// What kind of lock a sleeping thread waits for, and who owns it. It never guesses: an owner comes
// only from a lock of glibc's or the kernel's that records one.

#ifndef DWELL_TELEMETRY_GATHER_LOCK_OWNER_H_
#define DWELL_TELEMETRY_GATHER_LOCK_OWNER_H_

#include <span>
#include <string>

#include "telemetry/format/vocabulary.h"
#include "telemetry/gather/thread_wait.h"
#include "telemetry/gather/unwinder.h"

namespace dwell::internal {

struct LockOwner {
  format::Obstacle lock = format::Obstacle::kUnknown;  // Or what else the futex is.
  int id = 0;  // Of a thread, or for a file lock of a process; 0 for none. The caller checks it.
};

// `functions` are the innermost of the waiter's stack, and `is_in_libc` is about the first.
LockOwner OwnerOfFutex(const ThreadWait::Futex& futex, std::span<const std::string> functions,
                       bool is_in_libc, const MemoryReader& read);

// `locks` is the text of /proc/locks. `inode` is the file's, or empty if that is unknown.
LockOwner OwnerOfFileLock(const std::string& locks, int waiting_pid, const std::string& inode);

// Whether a running thread in this function is waiting for a lock.
bool IsSpinLock(const std::string& function);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_LOCK_OWNER_H_
