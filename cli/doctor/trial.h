// Runs dwell in this process and stalls it asleep, on a lock and on a CPU. What the records
// then hold is what a daemon's would, given the same user and the same container.

#ifndef DWELL_CLI_DOCTOR_TRIAL_H_
#define DWELL_CLI_DOCTOR_TRIAL_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/doctor/perf_access.h"
#include "cli/doctor/visibility.h"

namespace dwell::doctor {

// Text is empty where the records had nothing.
struct Trial {
  struct Counter {
    std::string name;
    bool hardware = false;
    std::string missing;  // As in the log's `pmu_missing`.
    std::string why;
  };
  struct Wait {
    std::string syscall;
    std::string wchan;
  };

  std::string clock;
  double ticks_per_second = 0;
  std::string clock_why;
  std::vector<Counter> counters;
  PerfAccess perf;
  std::optional<int> paranoid;
  bool cpu_time = false;
  bool runqueue_time = false;
  bool throttling = false;
  std::optional<Wait> wait;
  int stack_samples = 0;
  std::string stacks_missing;
  bool unwinds = false;  // A sleeping thread's stack was whole.
  bool names_holder = false;
  bool names_descriptor = false;
  Visibility visibility;
  bool root = false;
};

// Takes about 0.1 s, and up to 2 s on a busy host. It reads no settings and writes no file.
absl::StatusOr<Trial> RunTrial();

}  // namespace dwell::doctor

#endif  // DWELL_CLI_DOCTOR_TRIAL_H_
