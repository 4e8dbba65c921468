// Takes an event off its thread, and puts it back on any. Meanwhile it is *parked*: a frame of no
// thread's holds it. All of this is for a thread that has a slot and is marked busy.

#ifndef DWELL_TELEMETRY_RECORD_SUSPENSION_H_
#define DWELL_TELEMETRY_RECORD_SUSPENSION_H_

#include "telemetry/record/this_thread.h"

namespace dwell::internal {

inline bool IsParked(const OpenEvent& event) noexcept { return event.depth == OpenEvent::kParked; }

// Ends the run of the innermost event, and closes its frame. With no `bucket`, it was left open.
// Null past the memory limit, and the event is then dropped and counted.
OpenEvent* ParkEvent(OpenEvent& event, std::optional<Bucket> bucket, Site site) noexcept;

// Gives the parked event a frame inside `open`, which it then points to. False if it was dropped.
bool UnparkEvent(OpenEvent& parked, OpenEvent*& open) noexcept;

// Drops a parked event.
void FreeParked(OpenEvent& parked) noexcept;

// For the moment before another event begins, from code whose stack ends at `stack_pointer`. It
// parks the innermost events that must have been left open by mistake. `home` may be null. It stops
// at `until`.
void ParkLeftOpen(OpenEvent*& open, std::uintptr_t stack_pointer, const EventHome* home,
                  const OpenEvent* until = nullptr) noexcept;

// Takes one of those back, by its old ticket. Null if this thread has no such event.
OpenEvent* TakeLeftOpen(Ticket ticket) noexcept;

// For a thread that is leaving its slot.
void DropLeftOpen() noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_SUSPENSION_H_
