// The part of an exit record that tells what the process was in the middle of.

#ifndef DWELL_TELEMETRY_REPORT_EXIT_RECORD_H_
#define DWELL_TELEMETRY_REPORT_EXIT_RECORD_H_

#include <string>
#include <vector>

#include "telemetry/format/run_records.h"
#include "telemetry/observe/running_event.h"
#include "telemetry/report/record_clock.h"
#include "telemetry/state/names.h"

namespace dwell::internal {

// Its age is how long it was seen to run.
struct UnfinishedEvent : RunningEvent {
  std::vector<TagText> tags;
  std::string request;
};

// The record then refers to `events`. Returns what follows "killed by SIGKILL" in its sentence:
// ", at least 1.20 s into put #7, in fsync (topic=a)", or nothing if none was past its threshold.
std::string AddOpenEvents(const std::vector<UnfinishedEvent>& events, const Names& names,
                          const RecordClock& clock, format::ExitRecord& record);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_EXIT_RECORD_H_
