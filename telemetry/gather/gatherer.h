// Gathers evidence on the events that the scanner finds overdue: what their threads wait for, their
// stacks, and what their cgroups and CPUs lost. Under `dwell run` it also judges parking.
//
// This can allocate, block and fail, so it has a thread of its own. The scanner never waits for it,
// and a record waits only until its deadline.

#ifndef DWELL_TELEMETRY_GATHER_GATHERER_H_
#define DWELL_TELEMETRY_GATHER_GATHERER_H_

#include <atomic>
#include <map>
#include <memory>

#include "telemetry/gather/cgroup.h"
#include "telemetry/gather/evidence.h"
#include "telemetry/gather/lost_cpu_time.h"
#include "telemetry/gather/parking_judge.h"
#include "telemetry/observe/run_setup.h"
#include "telemetry/observe/running_event.h"
#include "telemetry/state/run_state.h"

namespace dwell::internal {

class Gatherer {
 public:
  static constexpr std::size_t kMaxSamplers = 4;

  Gatherer(const RunSetup& setup, RunState& state)
      : setup_(setup),
        state_(state),
        throttling_(setup.os, state.processes, state.rate),
        lost_cpu_time_(setup.os, state.rate),
        parking_(state) {}

  // These two are for its own thread.
  void Round(std::span<const OverdueEvent> overdue) noexcept;
  void Close();

  // The rest is for any thread.

  // A slow event has ended, so the next round reads all that may explain it.
  void NoteStall() { after_stall_.store(true); }

  // Whether it needs a round even when no event is overdue.
  bool has_work() const { return has_work_.load(); }
  // Whether a round ran out of memory between these two.
  bool FailedWithin(Tick from, Tick to) const {
    return failed_at_.load() >= from && failed_at_.load() <= to;
  }

  EvidenceStore& evidence() { return evidence_; }
  const ThrottleMeter& throttling() const { return throttling_; }
  const LostCpuTime& lost_cpu_time() const { return lost_cpu_time_; }

 private:
  void KeepPerfReady();
  void LookAt(const OverdueEvent& overdue);
  void StartSampler(const RunningEvent& event);
  void TakeSamples();

  const RunSetup& setup_;
  RunState& state_;
  EvidenceStore evidence_;
  ThrottleMeter throttling_;
  LostCpuTime lost_cpu_time_;
  Tick lost_cpu_time_due_ = kNoTick;
  ParkingJudge parking_;
  std::map<EventKey, std::unique_ptr<StackSampler>> samplers_;  // Null where one was refused.
  std::optional<Descriptor> idle_perf_event_;
  std::atomic<bool> has_work_{true};
  std::atomic<bool> after_stall_{false};
  std::atomic<Tick> failed_at_{kNoTick};
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_GATHERER_H_
