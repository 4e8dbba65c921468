// What the fast path leaves out: first use, nesting, a check that is due, a slow event, and ticks
// that the host hands in.

#ifndef DWELL_TELEMETRY_RECORD_FULL_PATH_H_
#define DWELL_TELEMETRY_RECORD_FULL_PATH_H_

#include "dwell/event.h"
#include "telemetry/segment/thread_slot.h"

namespace dwell::internal {

// The thread is marked busy, and `parent` is its innermost open event or null. `began_at` is null
// for now.
Ticket BeginInFull(ProfileManager& profile, EventType type, Tick ready_at, const Tick* began_at,
                   OpenEvent* parent) noexcept;

// The same for a thread that has not been marked, and may have any event open.
Ticket BeginNested(ProfileManager& profile, EventType type, Tick ready_at,
                   const Tick* began_at) noexcept;

// Opens a frame inside `open`, which then points to it, for an event that is resumed. Empty if it
// cannot, and that is counted.
Ticket OpenFrameFor(std::size_t resource, EventType type, OpenEvent*& open) noexcept;

// Takes over from the fast path of End at a value that it cannot add, from `bucket` on.
void FinishWrite(OpenEvent& event, SeriesHalf& half, Tick cost_ticks,
                 std::uint32_t bucket) noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_FULL_PATH_H_
