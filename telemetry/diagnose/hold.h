// How long a thread was kept from running at the end of a gap between its events.
//
// Only the end of the gap matters: the event that follows shows that work was waiting by then. A
// thread that waited for a CPU earlier, and then slept, kept nobody waiting.

#ifndef DWELL_TELEMETRY_DIAGNOSE_HOLD_H_
#define DWELL_TELEMETRY_DIAGNOSE_HOLD_H_

#include <algorithm>
#include <span>

#include "telemetry/clock/tick_clock.h"
#include "telemetry/segment/capture.h"

namespace dwell::internal {

struct Hold {
  // The two can be the same time, as when the observer is throttled with its host.
  Tick TicksWithin(Gap gap) const noexcept {
    return std::min(std::max(runnable_ticks, paused_ticks), gap.to - gap.from);
  }

  Tick runnable_ticks = 0;  // It was ready to run: preempted or throttled.
  Tick paused_ticks = 0;
  bool was_seen_stopped = false;
  // It waited for a CPU around then, but the readings are too far apart to say when.
  Tick unplaced_ticks = 0;
};

// `readings` are in the order of time. It never allocates.
Hold HoldAtEndOf(Gap gap, std::span<const Reading> readings, TickRate rate) noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_DIAGNOSE_HOLD_H_
