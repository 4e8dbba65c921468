// Groups the events that were only late on one thread, and finds what they waited for.
//
// One stall makes a wave of late events, each of which became ready before the one ahead of it was
// done. The first is examined, the next few inherit its cause, and the rest are only counted.

#ifndef DWELL_TELEMETRY_RECORD_WAVES_H_
#define DWELL_TELEMETRY_RECORD_WAVES_H_

#include "telemetry/segment/segment.h"

namespace dwell::internal {

inline constexpr std::uint64_t kRecordedPerWave = 5;

struct LateEvent {
  Tick delay_ticks() const noexcept { return event.begin - ready_at; }

  Tick ready_at;
  PastEvent event;
};

// Adds the event to the thread's current wave, or begins a new one. Returns whether it should get a
// record, with `slot.waves.lateness`. If not, it has been counted in `slot.waves.counts`.
bool AddToWave(Segment segment, ThreadSlot& slot, const LateEvent& late) noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_WAVES_H_
