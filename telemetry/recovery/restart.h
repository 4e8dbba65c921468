// What Start does with `recorder.path`.

#ifndef DWELL_TELEMETRY_RECOVERY_RESTART_H_
#define DWELL_TELEMETRY_RECOVERY_RESTART_H_

#include <optional>

#include "telemetry/observe/run_setup.h"
#include "telemetry/recovery/recorder_file.h"

namespace dwell::internal {

// Claims the file, puts what a dead process left in it into the log, and returns it empty. If any
// of that fails, the file stays as it was, and `setup` gets a notice.
std::optional<RecorderFile> TakeOverRecorderFile(RunSetup& setup);

// For when the recorder has to do without its file.
std::string InMemoryNotice(const RunSetup& setup, std::string_view cause);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECOVERY_RESTART_H_
