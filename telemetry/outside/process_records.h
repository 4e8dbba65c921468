// The records that only `dwell run` writes: how a process ended, and that one could not be
// measured. For the reporter's thread.

#ifndef DWELL_TELEMETRY_OUTSIDE_PROCESS_RECORDS_H_
#define DWELL_TELEMETRY_OUTSIDE_PROCESS_RECORDS_H_

#include <optional>
#include <string>
#include <vector>

#include "telemetry/observe/running_event.h"
#include "telemetry/report/report_context.h"

namespace dwell::outside {

struct Ending {
  Tick at = kNoTick;
  bool ran_another_program = false;
  std::optional<int> wait_status;
  std::vector<internal::RunningEvent> open_events;  // Their age is how long they were seen to run.
};

void WriteExit(const internal::ReportContext& context,
               const std::shared_ptr<internal::WatchedProcess>& process, const Ending& ending);

void WriteUnmeasured(const internal::ReportContext& context, int pid, const std::string& program,
                     const std::string& why);

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_PROCESS_RECORDS_H_
