#ifndef DWELL_SCHEDULER_SIM_HANDLERS_HANDLER_H_
#define DWELL_SCHEDULER_SIM_HANDLERS_HANDLER_H_

#include <cstdint>
#include <optional>

#include "dwell/clock.h"
#include "dwell/event.h"
#include "dwell/profile_manager.h"
#include "scheduler_sim/faults/injector.h"
#include "scheduler_sim/task.h"
#include "scheduler_sim/workload/sites.h"

namespace dwell::sim {

// A task whose every run is one dwell event. Looking for work is kept outside the event: empty
// polls would outnumber the real events, and bury their percentiles.
class Handler : public Task {
 public:
  bool RunIfReady() final {
    const std::optional<Tick> ready_at = ReadyAt();
    if (!ready_at) return false;
    const auto handle = [&] { Handle(*ready_at); };
    faults_ != nullptr ? faults_->Run(kind_, handle) : handle();
    ++runs_;
    return true;
  }

  void ExposeTo(FaultInjector& faults) { faults_ = &faults; }

  EventKind kind() const { return kind_; }
  std::uint64_t runs() const { return runs_; }
  std::uint64_t runs_while_off() const { return runs_while_off_; }

 protected:
  Handler(EventKind kind, ProfileManager& profile) : kind_(kind), profile_(profile) {}

  ProfileManager& profile() const { return profile_; }

  // The mode can change at any moment, so only the event knows whether dwell counted it.
  void CountIfOff(const Event& event) { runs_while_off_ += event.recording() ? 0 : 1; }

 private:
  // When the oldest waiting work became ready, by the stamp of whoever made it so.
  virtual std::optional<Tick> ReadyAt() = 0;
  virtual void Handle(Tick ready_at) = 0;

  const EventKind kind_;
  ProfileManager& profile_;
  FaultInjector* faults_ = nullptr;
  std::uint64_t runs_ = 0;
  std::uint64_t runs_while_off_ = 0;
};

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_HANDLERS_HANDLER_H_
