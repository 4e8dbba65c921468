// Where and how dwell's threads are scheduled.
//
// A new thread inherits its creator's CPUs and priority. If the creator is a pinned or real-time
// loop, the observer would then wait behind the very stall that it is there to see.

#ifndef DWELL_TELEMETRY_OS_THREAD_PLACEMENT_H_
#define DWELL_TELEMETRY_OS_THREAD_PLACEMENT_H_

#include <pthread.h>
#include <sched.h>

#include <optional>
#include <vector>

#include "telemetry/os/allowed_calls.h"

namespace dwell::internal {

class ThreadPlacement {
 public:
  // For threads that the caller creates: an ordinary priority, on the CPUs that the process was
  // given, less those of a real-time caller.
  static ThreadPlacement ForChildrenOfCaller();

  // None in the usual case.
  std::vector<DoubtfulCall> CallsNeeded() const;

  // By the creator, since the new thread may not get a CPU until this is done.
  void Apply(pthread_t thread, const AllowedCalls& allowed) const;

 private:
  std::optional<cpu_set_t> cpus_;
  bool resets_policy_ = false;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OS_THREAD_PLACEMENT_H_
