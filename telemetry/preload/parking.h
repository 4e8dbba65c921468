// Takes idle time out of a turn. segment/loop.h says what parking is, and how it is judged.
//
// These need the thread to be in a turn, to have a slot, and to be marked busy.

#ifndef DWELL_TELEMETRY_PRELOAD_PARKING_H_
#define DWELL_TELEMETRY_PRELOAD_PARKING_H_

#include "telemetry/preload/this_thread.h"

namespace dwell::preload {

// Around a call that does nothing but wait. They stand in for BeginCall and EndCall.
void EnterPark(CallStamp& stamp, CallKind kind, const void* caller) noexcept;
void LeavePark(CallStamp& stamp) noexcept;

// The thread was idle from `from` until `until`, and has been busy or stalled from then until
// `now`. Afterwards it is in the same turn, in a new one, or in none.
void TakeOutIdleTime(Tick from, Tick until, Tick now) noexcept;

void ApplyObserversJudgement() noexcept;

// Acts on any idle time that the observer has found, and that the shim could not see for itself.
DWELL_INLINE void FollowObserver() noexcept {
  if (DWELL_UNLIKELY(this_thread.slot->loop.idle_from.get() != kNoTick)) ApplyObserversJudgement();
}

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_PARKING_H_
