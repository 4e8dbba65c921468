// Adds values to a thread's statistics, taking memory as they need it. segment/series.h has the
// layout. An event goes in whole or, past the memory limit, not at all.

#ifndef DWELL_TELEMETRY_RECORD_SERIES_WRITER_H_
#define DWELL_TELEMETRY_RECORD_SERIES_WRITER_H_

#include "telemetry/segment/segment.h"

namespace dwell::internal {

// Adds an event that has ended, within a write that the caller has begun. The buckets ahead of
// `bucket` in the frame's list have been added already; on failure they are taken out again.
[[nodiscard]] bool AddEvent(Segment segment, SeriesHalf& half, OpenEvent& event, Tick cost_ticks,
                            std::uint32_t bucket) noexcept;

struct CellValue {
  std::size_t cell;
  Tick ticks;
};

// One whole write.
[[nodiscard]] bool AddValues(Segment segment, Series& series,
                             std::initializer_list<CellValue> values,
                             bool is_slow = false) noexcept;

// Takes the memory, and the page faults, that ordinary values of this cell would.
void PrepareCell(Segment segment, Series& series, std::size_t cell) noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_SERIES_WRITER_H_
