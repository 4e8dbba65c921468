// What the other threads were doing during a slow event.

#ifndef DWELL_TELEMETRY_HISTORY_MEANWHILE_H_
#define DWELL_TELEMETRY_HISTORY_MEANWHILE_H_

#include <list>
#include <string>

#include "telemetry/format/event_records.h"
#include "telemetry/report/event_records.h"

namespace dwell::internal {

// Fills in `record.meanwhile`. Returns the text that it refers to.
[[nodiscard]] std::list<std::string> AddMeanwhile(const CaptureHead& head, Segment segment,
                                                  const Processes& processes,
                                                  const EventRecords& records, Tick now,
                                                  format::SlowRecord& record);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_HISTORY_MEANWHILE_H_
