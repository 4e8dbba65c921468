// Gathers from /proc the evidence on the events that the scanner finds overdue: what their threads
// wait for, what their cgroups and CPUs lost, and to whom. Under `dwell run` it also judges
// parking. What is in the host's memory it leaves to the inspector.
//
// This can allocate, block and fail, so it has a thread of its own. The scanner never waits for it,
// and a record waits only until its deadline.

#ifndef DWELL_TELEMETRY_GATHER_GATHERER_H_
#define DWELL_TELEMETRY_GATHER_GATHERER_H_

#include <atomic>
#include <span>

#include "telemetry/gather/cgroup.h"
#include "telemetry/gather/evidence.h"
#include "telemetry/gather/inspector.h"
#include "telemetry/gather/lost_cpu_time.h"
#include "telemetry/gather/neighbours.h"
#include "telemetry/gather/parking_judge.h"
#include "telemetry/observe/run_setup.h"
#include "telemetry/observe/running_event.h"
#include "telemetry/state/run_state.h"

namespace dwell::internal {

class Gatherer {
 public:
  Gatherer(const RunSetup& setup, RunState& state)
      : setup_(setup),
        state_(state),
        budget_(setup.options.environment.threads),
        inspector_(setup, state, evidence_),
        throttling_(setup.os, state.processes, state.rate),
        lost_cpu_time_(setup.os, state.rate),
        neighbours_(setup.os, state.rate),
        parking_(state) {}

  // These two are for its own thread. The first leaves jobs for the inspector.
  void LookAt(std::span<const OverdueEvent> overdue) noexcept;
  // Returns false if records should wait for one more round.
  bool ReadSurroundings(bool any_overdue) noexcept;

  // The rest is for any thread.
  // A slow event has ended, so the next round reads all that may explain it.
  void NoteStall() { after_stall_.store(true); }
  // Returns whether that needs a round now.
  bool NoteShortageOfCpu() {
    is_cpu_short_.store(true);
    return Now() >= search_due_at_.load();
  }
  // Whether it needs a round even when no event is overdue.
  bool has_work() const { return Now() >= work_due_at_.load(); }
  // Whether a round ran out of memory between these two.
  bool FailedWithin(Tick from, Tick to) const {
    return (failed_at_.load() >= from && failed_at_.load() <= to) ||
           inspector_.FailedWithin(from, to);
  }

  EvidenceStore& evidence() { return evidence_; }
  Inspector& inspector() { return inspector_; }
  const ThrottleMeter& throttling() const { return throttling_; }
  const LostCpuTime& lost_cpu_time() const { return lost_cpu_time_; }
  const Neighbours& neighbours() const { return neighbours_; }

 private:
  void LookAt(const OverdueEvent& overdue);
  void FindClient(const RunningEvent& event, const Target& target);

  const RunSetup& setup_;
  RunState& state_;
  CpuBudget budget_;
  EvidenceStore evidence_;
  Inspector inspector_;
  ThrottleMeter throttling_;
  LostCpuTime lost_cpu_time_;
  Tick lost_cpu_time_due_ = kNoTick;
  Neighbours neighbours_;
  Tick neighbours_known_at_ = kNoTick;
  ParkingJudge parking_;
  std::atomic<Tick> work_due_at_{kNoTick};
  std::atomic<Tick> search_due_at_{kNoTick};
  std::atomic<bool> after_stall_{false};
  std::atomic<bool> is_cpu_short_{false};
  std::atomic<Tick> failed_at_{kNoTick};
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_GATHERER_H_
