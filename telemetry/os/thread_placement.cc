#include "telemetry/os/thread_placement.h"

#include <unistd.h>

namespace dwell::internal {
namespace {

// Before any code of the host's has pinned a thread. An operator's taskset is in it already.
constinit cpu_set_t cpus_at_load = {};

__attribute__((constructor(101))) void NoteCpusAtLoad() {
  sched_getaffinity(0, sizeof cpus_at_load, &cpus_at_load);
}

}  // namespace

ThreadPlacement ThreadPlacement::ForChildrenOfCaller() {
  ThreadPlacement placement;
  const int policy = sched_getscheduler(0);
  placement.resets_policy_ = policy > 0 && (policy & SCHED_RESET_ON_FORK) == 0;

  cpu_set_t own{};
  cpu_set_t wide{};
  if (sched_getaffinity(0, sizeof own, &own) != 0) return placement;
  sched_getaffinity(getpid(), sizeof wide, &wide);
  CPU_OR(&wide, &wide, &cpus_at_load);
  CPU_OR(&wide, &wide, &own);
  if (CPU_EQUAL(&wide, &own)) return placement;
  if (const int kind = policy & ~SCHED_RESET_ON_FORK; kind == SCHED_FIFO || kind == SCHED_RR)
    CPU_XOR(&wide, &wide, &own);
  placement.cpus_ = wide;
  return placement;
}

std::vector<DoubtfulCall> ThreadPlacement::CallsNeeded() const {
  std::vector<DoubtfulCall> calls;
  if (cpus_) calls.push_back(DoubtfulCall::kSchedSetaffinity);
  if (resets_policy_) calls.push_back(DoubtfulCall::kSchedSetscheduler);
  return calls;
}

void ThreadPlacement::Apply(pthread_t thread, const AllowedCalls& allowed) const {
  if (cpus_ && allowed.Allows(DoubtfulCall::kSchedSetaffinity))
    pthread_setaffinity_np(thread, sizeof *cpus_, &*cpus_);
  if (const sched_param none{};
      resets_policy_ && allowed.Allows(DoubtfulCall::kSchedSetscheduler)) {
    pthread_setschedparam(thread, SCHED_OTHER, &none);
  }
}

}  // namespace dwell::internal
