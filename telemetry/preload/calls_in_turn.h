// The steps that every kind of call shares.

#ifndef DWELL_TELEMETRY_PRELOAD_CALLS_IN_TURN_H_
#define DWELL_TELEMETRY_PRELOAD_CALLS_IN_TURN_H_

#include "dwell/internal/steps.h"
#include "telemetry/preload/names.h"
#include "telemetry/preload/parking.h"
#include "telemetry/preload/this_thread.h"
#include "telemetry/segment/capture.h"

namespace dwell::preload {

// Calls begin() with the thread marked busy, if it is in a turn that has a frame.
DWELL_INLINE void InOpenTurn(CallStamp& stamp, const auto& begin) noexcept {
  stamp.role = CallStamp::Role::kUntimed;
  if (OpenTurn() == nullptr) return;
  const Busy busy;
  FollowObserver();
  if (DWELL_LIKELY(this_thread.in_turn)) begin();
}

// Calls end() with the thread marked busy, if it is still in the turn that the call began in.
DWELL_INLINE void InSameTurn(const CallStamp& stamp, const auto& end) noexcept {
  if (stamp.role == CallStamp::Role::kUntimed) return;
  const internal::OpenEvent* turn = OpenTurn();
  if (turn != stamp.frame || !turn->Holds(stamp.seq)) return;
  const Busy busy;
  end();
}

// These two are for within those.
DWELL_INLINE void EnterCall(CallStamp& stamp, CallKind kind, const void* caller,
                            Tick now) noexcept {
  const internal::OpenCost cost =
      internal::EnterCost(this_thread.slot->outermost, BucketOf(kind), now);
  stamp = {.role = CallStamp::Role::kCall,
           .kind = kind,
           .outer_bucket = cost.outer_bucket,
           .frame = cost.ticket.frame,
           .seq = cost.ticket.seq,
           .began_at = now,
           .unclaimed_ticks = cost.unclaimed_ticks,
           .caller = caller};
}

DWELL_INLINE void LeaveCall(const CallStamp& stamp, Tick now) noexcept {
  const internal::OpenCost cost{{&this_thread.slot->outermost, stamp.seq},
                                static_cast<std::uint32_t>(BucketOf(stamp.kind)),
                                stamp.outer_bucket,
                                stamp.unclaimed_ticks};
  internal::LeaveCost(cost, internal::SiteOfCaller(stamp.caller), now);
}

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_CALLS_IN_TURN_H_
