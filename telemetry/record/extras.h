// What an event's extras need as it ends. segment/event_extras.h describes them. All of this is for
// the calling thread, which has a slot and is marked busy.

#ifndef DWELL_TELEMETRY_RECORD_EXTRAS_H_
#define DWELL_TELEMETRY_RECORD_EXTRAS_H_

#include <string_view>

#include "telemetry/record/this_thread.h"

namespace dwell::internal {

// For an event whose frame has just been closed.
void FinishExtras(OpenEvent& event, Tick ended_at, bool is_slow) noexcept;

// The same, as the last step of the fast path.
void FinishExtrasQuickly(OpenEvent& event, Tick ended_at) noexcept;

// Tells the flows of an event that is a stage when it ended; kNoTick while it is suspended.
void NoteStageEnd(const OpenEvent& event, Tick ended_at) noexcept;

// For the event or the flow. A key that has no slot, or has lost it, counts as "(other)".
void AddToKey(SeriesKind kind, KeyId key, Tick ticks, bool is_slow) noexcept;

// These two do the work of Tag and Key for an open event.
void StoreTag(OpenEvent& event, std::string_view key, std::string_view value) noexcept;
KeyId FindKey(KeyType type, std::string_view name) noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_EXTRAS_H_
