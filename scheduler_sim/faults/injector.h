// Stalls one resource's handlers where and when the workload says. Safe from any thread.
//
// A fault strikes the first worker that reaches its site once it is due.

#ifndef DWELL_SCHEDULER_SIM_FAULTS_INJECTOR_H_
#define DWELL_SCHEDULER_SIM_FAULTS_INJECTOR_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "scheduler_sim/platform/platform.h"
#include "scheduler_sim/workload/workload.h"

namespace dwell::sim {

class FaultInjector {
 public:
  // Takes those of `faults` that are for `resource`. They must outlive it.
  FaultInjector(std::span<const FaultSpec> faults, std::size_t resource, const Platform& platform);

  void At(Site site) {
    for (Fault* fault : by_site_[static_cast<std::size_t>(site)]) StrikeIfDue(*fault);
  }

  // Calls handle(), which runs one event of this type, after any fault that makes that late.
  template <typename Handle>
  void Run(EventKind event, const Handle& handle) {
    for (Fault* fault : by_event_[static_cast<std::size_t>(event)]) StrikeIfDue(*fault);
    const Duration begin = lists_runs_ ? platform_.clock.Elapsed() : Duration();
    handle();
    if (lists_runs_) NoteRun(event, begin);
  }

  // No more stalls, so that an interrupted run drains quickly.
  void Disarm() { disarmed_.store(true, std::memory_order_relaxed); }

  std::uint64_t Strikes(const FaultSpec& spec) const;
  std::uint64_t TotalStrikes() const;

  // How many housekeeping events it ran, and how many of those while dwell was off.
  std::uint64_t housekeeping_runs() const { return housekeeping_runs_.load(); }
  std::uint64_t housekeeping_runs_while_off() const { return housekeeping_runs_while_off_.load(); }

 private:
  struct Fault {
    explicit Fault(const FaultSpec& fault) : spec(fault), due(fault.schedule.at) {}

    const FaultSpec& spec;
    std::atomic<Duration> due;
    std::atomic<Duration> slow_until{};  // For a slow consumer.
    std::atomic<std::uint64_t> strikes{0};
  };

  void NoteRun(EventKind event, Duration begin) const;
  void StrikeIfDue(Fault& fault);
  void Strike(Fault& fault, Duration now);
  void Stall(const FaultSpec& spec);
  void KeepHouse(const FaultSpec& spec);

  const Platform platform_;
  const std::size_t resource_;
  const bool lists_runs_;
  std::deque<Fault> faults_;
  std::array<std::vector<Fault*>, kSites.size()> by_site_;
  std::array<std::vector<Fault*>, kHandlerKinds> by_event_;
  std::atomic<bool> disarmed_{false};
  std::atomic<std::uint64_t> housekeeping_runs_{0};
  std::atomic<std::uint64_t> housekeeping_runs_while_off_{0};
};

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_FAULTS_INJECTOR_H_
