#include "telemetry/gather/inspector.h"

#include <linux/perf_event.h>

namespace dwell::internal {

void Inspector::Post(Job job) {
  const MutexLock lock(mutex_);
  if (jobs_.size() < kMostJobs) jobs_.push_back(std::move(job));
  has_work_.store(true);
}

std::optional<std::chrono::nanoseconds> Inspector::Round(
    const std::atomic<bool>& stopping) noexcept {
  try {
    std::vector<Job> jobs;
    {
      const MutexLock lock(mutex_);
      jobs.swap(jobs_);
    }
    locks_.BeginRound();
    for (const Job& job : jobs) Inspect(job);
    const std::optional<std::chrono::nanoseconds> rest = stacks_.TakeSamples();
    budget_.Exempt([&] { stacks_.PrepareNames([&stopping] { return !stopping.load(); }); });
    KeepPerfReady();
    const MutexLock lock(mutex_);
    has_work_.store(rest || !jobs_.empty());
    return rest;
  } catch (const std::bad_alloc&) {
    failed_at_.store(Now());
    return std::nullopt;
  }
}

// When the machine has had no perf event for a second, opening one waits for RCU, which can take
// longer than the stall that it is meant to sample. An event that counts nothing prevents that.
void Inspector::KeepPerfReady() {
  if (idle_perf_event_ || !setup_.allowed.Allows(DoubtfulCall::kPerfEventOpen) ||
      !setup_.options.environment.threads)
    return;
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_DUMMY;
  attr.disabled = attr.exclude_kernel = attr.exclude_hv = 1;
  idle_perf_event_.emplace(setup_.os.PerfKernel().Open(attr, 0, -1), Purpose::kService);
}

void Inspector::Inspect(const Job& job) {
  const RunningEvent& event = job.event;
  const EventKey key{event.thread_index, event.seq};
  const std::shared_ptr<WatchedProcess> process = state_.processes.Find(event.process);
  if (process == nullptr || !IsStillRunning(state_.segment, event.thread_index, event.seq)) return;
  if (!(job.is_first ? budget_.AllowsFirstLook() : budget_.AllowsMore())) {
    if (job.is_first) evidence_.Update(key, [](Evidence& each) { each.stacks_missing = "budget"; });
    return;
  }
  const bool may_be_running = !job.wait || job.wait->running();
  if (may_be_running) stacks_.SampleEvent(process, event);
  process->target().RefreshModules();
  if (!may_be_running) return InspectSleeping(process, job);
  if (job.is_first) return;
  LockChain chain = locks_.ForRunning(process, event);
  if (!chain.links.empty())
    evidence_.Update(key, [&](Evidence& evidence) { evidence.spin_lock = std::move(chain); });
}

void Inspector::InspectSleeping(const std::shared_ptr<WatchedProcess>& process, const Job& job) {
  const EventKey key{job.event.thread_index, job.event.seq};
  const ThreadWait& wait = job.wait.value();
  const auto update = [&](const auto& change) {
    evidence_.Update(key, [&](Evidence& evidence) {
      if (SeenWait* seen = evidence.Find(wait)) change(*seen);
    });
  };
  Stack stack;
  bool has_file_lock = false;
  update([&](const SeenWait& seen) {
    stack = seen.stack;
    has_file_lock = wait.IsOnFileLock() && !seen.locks.links.empty() && seen.locks.IsComplete();
  });
  if (stack.empty()) {
    stack = stacks_.OfSleeping(process->target(), job.event.tid, wait);
    update([&](SeenWait& seen) { seen.stack = stack; });
  }
  // Reading /proc/locks holds up all who lock a file, so it is done once.
  if (has_file_lock) return;
  LockChain chain = locks_.ForSleeping(process, job.event, wait, stack);
  update([&](SeenWait& seen) { seen.NoteLocks(std::move(chain), job.event.age_ticks); });
}

void Inspector::Close() {
  stacks_.Close();
  locks_.BeginRound();
  idle_perf_event_.reset();
}

}  // namespace dwell::internal
