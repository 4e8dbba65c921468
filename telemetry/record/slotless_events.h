// Events for which the segment has no frame left. They are timed in the thread's own storage, and
// counted as unrecorded. A slow one still gets a record, with no buckets and no readings.

#ifndef DWELL_TELEMETRY_RECORD_SLOTLESS_EVENTS_H_
#define DWELL_TELEMETRY_RECORD_SLOTLESS_EVENTS_H_

#include "dwell/event.h"
#include "telemetry/segment/series.h"

namespace dwell::internal {

Ticket BeginSlotless(SeriesId id, Tick ready_at, Tick began_at) noexcept;
bool IsSlotless(Ticket ticket) noexcept;
void EndSlotless(Ticket ticket, Tick ended_at) noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_SLOTLESS_EVENTS_H_
