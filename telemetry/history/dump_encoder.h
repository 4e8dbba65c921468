// Copies a stretch of every thread's history into the bytes of a dump.

#ifndef DWELL_TELEMETRY_HISTORY_DUMP_ENCODER_H_
#define DWELL_TELEMETRY_HISTORY_DUMP_ENCODER_H_

#include <span>
#include <string>

#include "telemetry/format/dump_records.h"
#include "telemetry/report/record_clock.h"
#include "telemetry/state/names.h"
#include "telemetry/state/processes.h"

namespace dwell::internal {

struct DumpSource {
  Segment segment;
  const Names& names;
  const Processes& processes;
  const RecordClock& clock;
  std::span<const Note> marks;
};

struct EncodedDump {
  std::string bytes;
  Tick from;  // From here on it has every thread's events.
};

// From `since` until `now`, or as much of the end of that as fits in about `most_bytes`. The caller
// has filled in whose `record` it is and why, and this adds the stretch and the count.
EncodedDump EncodeDump(const DumpSource& source, Tick since, Tick now, std::size_t most_bytes,
                       format::DumpRecord& record);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_HISTORY_DUMP_ENCODER_H_
