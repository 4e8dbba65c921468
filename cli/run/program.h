// Runs another program with the shim preloaded.

#ifndef DWELL_CLI_RUN_PROGRAM_H_
#define DWELL_CLI_RUN_PROGRAM_H_

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace dwell::cli {

// The file that a shell would run. NotFound if there is none, and FailedPrecondition if the loader
// would not preload anything into it.
absl::StatusOr<std::string> FindPreloadableProgram(const std::string& name);

// Why the program in this file may have a loop that the shim cannot see; else empty.
std::string_view WhyLoopIsUnseen(const std::string& file);

// One of the files that are installed in the shim's folder.
absl::StatusOr<std::string> FindOwnFile(const char* name);

// Adds the shim to LD_PRELOAD. The full one also wraps locks and the allocator.
absl::Status PreloadShim(bool full);

struct EndedProgram {
  pid_t pid;
  int wait_status;
};

// Runs the program as a child. Meanwhile this process passes on the signals that only it gets, and
// reaps any other child that ends. It returns with every signal blocked.
//
// Once the program has started, this process gives up each descriptor that is not close-on-exec, so
// that a pipe ends when the program closes it. With `keep_stderr` it keeps that one.
absl::StatusOr<EndedProgram> RunToItsEnd(const std::string& file,
                                         std::vector<std::string> arguments, bool keep_stderr,
                                         const std::function<void(pid_t)>& on_start);

// Replaces this process with the program.
[[noreturn]] void Become(const std::string& file, std::vector<std::string> arguments);

// Ends this process in the way that waitpid's status tells of.
[[noreturn]] void EndLike(int status);

}  // namespace dwell::cli

#endif  // DWELL_CLI_RUN_PROGRAM_H_
