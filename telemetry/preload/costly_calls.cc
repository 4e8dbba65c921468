// Locks and the allocator. A program calls them so often that timing them has a cost worth
// choosing. Each goes on to the next definition, so a daemon keeps its own allocator.

#include <malloc.h>
#include <pthread.h>
#include <sys/file.h>

#include <cstdlib>

#include "telemetry/preload/wrapper.h"

namespace dwell::preload {
namespace {

DWELL_INLINE auto Lock(const auto& call) {
  return Wraps(CallKind::kLock) ? TimedCheaply(call, CallKind::kLock) : call();
}

DWELL_INLINE auto Allocate(const auto& call) {
  return Wraps(CallKind::kAlloc) ? TimedCheaply(call, CallKind::kAlloc) : call();
}

}  // namespace

DWELL_WRAP(pthread_mutex_lock, (mutex), Lock(call));
DWELL_WRAP(pthread_mutex_timedlock, (mutex, deadline), Lock(call));
DWELL_WRAP(pthread_mutex_clocklock, (mutex, clock, deadline), Lock(call));
DWELL_WRAP(pthread_rwlock_rdlock, (lock), Lock(call));
DWELL_WRAP(pthread_rwlock_wrlock, (lock), Lock(call));
DWELL_WRAP(pthread_spin_lock, (lock), Lock(call));
DWELL_WRAP(flock, (fd, operation), Wraps(CallKind::kLock) ? Timed(call, CallKind::kLock) : call());

DWELL_WRAP(malloc, (size), Allocate(call));
DWELL_WRAP(calloc, (count, size), Allocate(call));
DWELL_WRAP(realloc, (block, size), Allocate(call));
// dlsym frees the message of an earlier failure, so the first call of free may come back here.
DWELL_WRAP(free, (block), next_free.IsBeingFound() ? void() : Allocate(call));
DWELL_WRAP(posix_memalign, (block, alignment, size), Allocate(call));
DWELL_WRAP(aligned_alloc, (alignment, size), Allocate(call));
DWELL_WRAP(memalign, (alignment, size), Allocate(call));

}  // namespace dwell::preload
