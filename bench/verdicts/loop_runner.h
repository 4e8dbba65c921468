// Injects stalls into loop.cc, which either embeds dwell or is watched by `dwell run`.

#ifndef DWELL_BENCH_VERDICTS_LOOP_RUNNER_H_
#define DWELL_BENCH_VERDICTS_LOOP_RUNNER_H_

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "scheduler_sim/faults/journal.h"

namespace dwell::bench {

// Copies dwell and the program into `folder`, since the build's may be closed to another user.
absl::Status CopyPrograms(const std::filesystem::path& folder);

// Runs the copy of loop.cc or culprits.cc. Its output goes to `journal` in `folder`.
absl::Status RunProgram(const std::string& name_and_arguments, std::chrono::milliseconds threshold,
                        bool embeds, const std::filesystem::path& folder);

// Runs those copies. The log is dwell.jsonl in `folder`.
absl::StatusOr<std::vector<sim::Injection>> InjectIntoLoop(const sim::Workload& workload,
                                                           std::chrono::milliseconds threshold,
                                                           bool embeds, bool has_quota,
                                                           const std::filesystem::path& folder);

}  // namespace dwell::bench

#endif  // DWELL_BENCH_VERDICTS_LOOP_RUNNER_H_
