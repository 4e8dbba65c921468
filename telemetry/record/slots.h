// How a thread gets its slot in a segment, and the parts of it that are made at first use.
//
// The library and the shim share this file, and the others here that do not include
// this_thread.h. They need nothing but libc.

#ifndef DWELL_TELEMETRY_RECORD_SLOTS_H_
#define DWELL_TELEMETRY_RECORD_SLOTS_H_

#include "telemetry/segment/segment.h"

namespace dwell::internal {

// Null past the limit on threads or memory.
ThreadSlot* ClaimSlot(Segment segment, std::size_t process, int tid) noexcept;
// Leaves it for the next thread of the same process. No event may be open.
void ReleaseSlot(ThreadSlot& slot, std::size_t process) noexcept;

// Past the memory limit, the result has no series.
SeriesId FindOrAddSeries(Segment segment, ThreadSlot& slot, SeriesName name) noexcept;
SeriesId FindOrAddSeries(Segment segment, ThreadSlot& slot, std::size_t resource,
                         EventType type) noexcept;
// Null past the memory limit.
OpenEvent* FindOrAddFrame(Segment segment, ThreadSlot& slot, std::size_t depth) noexcept;
// The ring's memory, or nothing past the memory limit.
std::span<char> FindOrAddMemory(Segment segment, CaptureRing& ring, Use use) noexcept;

// Takes the page faults of memory that only the caller writes now, rather than in an event.
void TouchPages(void* memory, std::size_t bytes) noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_SLOTS_H_
