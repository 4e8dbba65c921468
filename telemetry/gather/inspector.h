// Gathers the evidence that is in the host's memory: stacks, and the holders of locks.
//
// Reading that can wait for the host's memory-map lock, which may be the very cause of the stall.
// So it has a thread of its own, and no other evidence waits for it.

#ifndef DWELL_TELEMETRY_GATHER_INSPECTOR_H_
#define DWELL_TELEMETRY_GATHER_INSPECTOR_H_

#include <atomic>
#include <chrono>
#include <vector>

#include "telemetry/gather/lock_tracer.h"
#include "telemetry/gather/thread_stacks.h"
#include "telemetry/os/cpu_budget.h"

namespace dwell::internal {

class Inspector {
 public:
  // An overdue event, and what its thread was just seen in; without /proc that is unknown.
  struct Job {
    RunningEvent event;
    std::optional<ThreadWait> wait;
    bool is_first = false;  // Nothing is known of it in this state yet.
  };

  Inspector(const RunSetup& setup, RunState& state, EvidenceStore& evidence)
      : setup_(setup),
        state_(state),
        evidence_(evidence),
        budget_(setup.options.environment.threads),
        stacks_(setup, state, evidence),
        locks_(setup, state, stacks_) {}

  // These two are for its own thread. Round returns how soon it needs the next, if it does.
  std::optional<std::chrono::nanoseconds> Round(const std::atomic<bool>& stopping) noexcept;
  void Close();

  // The rest is for any thread.
  void Post(Job job);
  bool has_work() const { return has_work_.load(); }
  // Whether a round ran out of memory between these two.
  bool FailedWithin(Tick from, Tick to) const {
    return failed_at_.load() >= from && failed_at_.load() <= to;
  }

 private:
  static constexpr std::size_t kMostJobs = 256;

  void KeepPerfReady();
  void Inspect(const Job& job);
  void InspectSleeping(const std::shared_ptr<WatchedProcess>& process, const Job& job);

  const RunSetup& setup_;
  RunState& state_;
  EvidenceStore& evidence_;
  CpuBudget budget_;
  ThreadStacks stacks_;
  LockTracer locks_;
  std::optional<Descriptor> idle_perf_event_;
  std::atomic<bool> has_work_{true};
  std::atomic<Tick> failed_at_{kNoTick};

  Mutex mutex_;
  std::vector<Job> jobs_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_INSPECTOR_H_
