#ifndef DWELL_TELEMETRY_OBSERVE_HOLD_LOG_H_
#define DWELL_TELEMETRY_OBSERVE_HOLD_LOG_H_

#include <algorithm>
#include <array>

#include "dwell/clock.h"

namespace dwell::internal {

// The latest stretches of time in which a whole process was held up. It never allocates.
class HoldLog {
 public:
  // It was held for `ticks`, somewhere between `from` and `to`.
  void Add(Tick from, Tick to, Tick ticks) { holds_[added_++ % holds_.size()] = {from, to, ticks}; }

  // The most of that which can have fallen between these two.
  Tick TicksWithin(Tick from, Tick to) const {
    Tick total = 0;
    for (std::size_t i = 0; i < std::min(added_, holds_.size()); ++i) {
      const Hold& hold = holds_[i];
      if (hold.to <= from || hold.from >= to || from >= to) continue;
      total += std::min(hold.ticks, std::min(hold.to, to) - std::max(hold.from, from));
    }
    return total;
  }

  // The same for the holds that ended within `slack` of `to`.
  Tick TicksUntil(Tick from, Tick to, Tick slack) const {
    for (std::size_t i = 0; i < std::min(added_, holds_.size()); ++i) {
      const Hold& hold = holds_[i];
      if (hold.to + slack >= to && hold.to <= to + slack)
        return TicksWithin(std::max(from, hold.from), std::min(to, hold.to));
    }
    return 0;
  }

 private:
  struct Hold {
    Tick from;
    Tick to;
    Tick ticks;
  };

  std::array<Hold, 128> holds_{};
  std::size_t added_ = 0;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OBSERVE_HOLD_LOG_H_
