// Limits the time that a thread spends reading its own usage.
//
// Each reading puts the thread in debt by a multiple of what it cost, and time pays the debt off.
// Going by cost matters, since a reading after a sleep costs ten times a warm one.

#ifndef DWELL_TELEMETRY_RECORD_READ_BUDGET_H_
#define DWELL_TELEMETRY_RECORD_READ_BUDGET_H_

#include <algorithm>

#include "dwell/profile_manager.h"
#include "telemetry/segment/thread_slot.h"

namespace dwell::internal {

class ReadBudget {
 public:
  // 0.4% of a thread's time in watch mode, and 5% in profile mode.
  static constexpr Tick kWatchMultiple = 250;
  static constexpr Tick kProfileMultiple = 20;

  ReadBudget(OwnReadings& state, Tick ticks_per_ms, Tick now) noexcept
      : state_(state), ticks_per_ms_(ticks_per_ms) {
    state.debt_ticks -= std::min(state.debt_ticks, now - state.paid_until);
    state.paid_until = now;
  }

  void Charge(Tick cost_ticks, Mode mode) noexcept {
    // A reading that seems to take over 200 us was preempted.
    state_.last_cost_ticks = std::min(cost_ticks, ticks_per_ms_ / 5);
    state_.debt_ticks +=
        state_.last_cost_ticks * (mode == Mode::kProfile ? kProfileMultiple : kWatchMultiple);
  }

  // Baselines stop first, which leaves something for the events that need a record.
  Tick TicksUntilBaseline() const noexcept {
    return state_.debt_ticks - std::min(state_.debt_ticks, credit_ticks());
  }

  // A long event pays for its own reading.
  bool AllowsRecord(Tick cost_ticks) const noexcept {
    return state_.debt_ticks <= 2 * credit_ticks() ||
           cost_ticks >= state_.last_cost_ticks * kWatchMultiple;
  }

 private:
  Tick credit_ticks() const noexcept { return 100 * ticks_per_ms_; }

  OwnReadings& state_;
  const Tick ticks_per_ms_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_READ_BUDGET_H_
