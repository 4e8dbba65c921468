// The records that only `dwell run` writes: how a process ended, and that one could not be
// measured. For the reporter's thread.

#ifndef DWELL_TELEMETRY_OUTSIDE_PROCESS_RECORDS_H_
#define DWELL_TELEMETRY_OUTSIDE_PROCESS_RECORDS_H_

#include <optional>
#include <string>
#include <vector>

#include "telemetry/report/exit_record.h"
#include "telemetry/report/reporter.h"

namespace dwell::outside {

struct Ending {
  Tick at = kNoTick;
  bool ran_another_program = false;
  std::optional<int> wait_status;
  std::vector<internal::UnfinishedEvent> open_events;
};

// One that was killed gets a dump too.
void WriteExit(internal::Reporter& reporter,
               const std::shared_ptr<internal::WatchedProcess>& process, const Ending& ending);

void WriteUnmeasured(const internal::ReportContext& context, int pid, const std::string& program,
                     const std::string& why);

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_PROCESS_RECORDS_H_
