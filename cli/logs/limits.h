// The limits that `dwell report` checks for CI. None passes on a hang, or on logs that have lost
// what it would have judged.

#ifndef DWELL_CLI_LOGS_LIMITS_H_
#define DWELL_CLI_LOGS_LIMITS_H_

#include <optional>

#include "cli/command.h"
#include "review/analyse/report.h"

namespace dwell::cli {

class Limits {
 public:
  void Define(CLI::App& app);

  // Throws Exit, with kLimitBreached, or with kFailure for a limit that cannot be checked.
  void Check(const review::Report& report) const;

 private:
  std::optional<std::uint64_t> max_slow_;
  std::optional<std::chrono::nanoseconds> max_cost_p99_;
  std::optional<std::chrono::nanoseconds> max_delay_p99_;
  std::optional<std::chrono::nanoseconds> max_flow_p99_;
};

}  // namespace dwell::cli

#endif  // DWELL_CLI_LOGS_LIMITS_H_
