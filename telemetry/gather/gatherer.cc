#include "telemetry/gather/gatherer.h"

#include <linux/perf_event.h>

#include <algorithm>

namespace dwell::internal {

void Gatherer::Round(std::span<const OverdueEvent> overdue) noexcept {
  try {
    if (setup_.place == RunSetup::Place::kOutside) parking_.Round();
    for (const OverdueEvent& event : overdue) LookAt(event);
    TakeSamples();
    const bool after_stall = after_stall_.exchange(false);
    const bool has_quota = throttling_.Read(after_stall);
    if (after_stall || !overdue.empty() || Now() >= lost_cpu_time_due_) {
      lost_cpu_time_.Read();
      lost_cpu_time_due_ = Now() + state_.rate.Ticks(std::chrono::seconds(1));
    }
    has_work_.store(has_quota || !samplers_.empty());
    KeepPerfReady();
  } catch (const std::bad_alloc&) {
    failed_at_.store(Now());
  }
}

// When the machine has had no perf event for a second, opening one waits for RCU, which can take
// longer than the stall that it is meant to sample. An event that counts nothing prevents that.
void Gatherer::KeepPerfReady() {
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

void Gatherer::LookAt(const OverdueEvent& overdue) {
  const RunningEvent& event = overdue.event;
  const std::shared_ptr<WatchedProcess> process = state_.processes.Find(event.process);
  if (process == nullptr) return;
  const std::optional<ThreadWait> wait = ReadThreadWait(process->target(), event.tid);
  // What was read counts only if the event was still running then.
  if (!IsStillRunning(state_.segment, event.thread_index, event.seq)) return;
  if (wait)
    evidence_.Update({event.thread_index, event.seq},
                     [&](Evidence& evidence) { evidence.AddWait(*wait); });

  // Without /proc, only the observer's own process vouches for a thread's id.
  const bool may_be_running = wait ? wait->running() : process->target().pid() == Target::kSelf;
  if (event.age_ticks > event.threshold_ticks && may_be_running && !overdue.waits_for_cpu)
    StartSampler(event);
}

void Gatherer::StartSampler(const RunningEvent& event) {
  const EventKey key{event.thread_index, event.seq};
  if (samplers_.contains(key)) return;
  const auto open = std::count_if(samplers_.begin(), samplers_.end(),
                                  [](const auto& each) { return each.second != nullptr; });
  absl::StatusOr<std::unique_ptr<StackSampler>> sampler;
  if (!setup_.options.pmu.enabled) {
    sampler = absl::UnavailableError("off");
  } else if (!setup_.allowed.Allows(DoubtfulCall::kPerfEventOpen)) {
    sampler = absl::UnavailableError("forbidden");
  } else if (static_cast<std::size_t>(open) == kMaxSamplers) {
    sampler = absl::UnavailableError("too_many_stalls");
  } else {
    sampler = StackSampler::Open(setup_.os.PerfKernel(), event.tid);
  }
  if (sampler.ok()) {
    samplers_[key] = *std::move(sampler);
    return;
  }
  samplers_[key] = nullptr;
  evidence_.Update(key, [&](Evidence& evidence) {
    evidence.stacks_missing = std::string(sampler.status().message());
  });
}

void Gatherer::TakeSamples() {
  for (auto it = samplers_.begin(); it != samplers_.end();) {
    const auto& [key, sampler] = *it;
    std::uint64_t lost = 0;
    std::vector<StackSample> samples =
        sampler != nullptr ? sampler->Take(lost) : std::vector<StackSample>();
    const bool running = IsStillRunning(state_.segment, key.thread_index, key.seq);
    if (!samples.empty() || lost != 0) {
      evidence_.Update(key, [&](Evidence& evidence) {
        evidence.samples_lost += lost;
        evidence.unconfirmed = std::move(samples);
        if (running) evidence.ConfirmSamples(INT64_MAX);  // The event has outlived them.
      });
    }
    it = running ? std::next(it) : samplers_.erase(it);
  }
}

void Gatherer::Close() {
  samplers_.clear();
  idle_perf_event_.reset();
}

}  // namespace dwell::internal
