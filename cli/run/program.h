// Runs another program with the shim preloaded.

#ifndef DWELL_CLI_RUN_PROGRAM_H_
#define DWELL_CLI_RUN_PROGRAM_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace dwell::cli {

// The file that a shell would run. NotFound if there is none, and FailedPrecondition if the loader
// would not preload anything into it.
absl::StatusOr<std::string> FindPreloadableProgram(const std::string& name);

// Adds the shim to LD_PRELOAD. The full one also wraps locks and the allocator.
absl::Status PreloadShim(bool full);

// Meanwhile it passes on the signals that only this process gets. Returns waitpid's status.
absl::StatusOr<int> RunToItsEnd(const std::string& file, std::vector<std::string> arguments);

// Ends this process in the way that waitpid's status tells of.
[[noreturn]] void EndLike(int status);

}  // namespace dwell::cli

#endif  // DWELL_CLI_RUN_PROGRAM_H_
