// All that dwell-sim does once its flags are parsed: start dwell, run, stop dwell, report.

#ifndef DWELL_SCHEDULER_SIM_COMMAND_H_
#define DWELL_SCHEDULER_SIM_COMMAND_H_

#include <cstdint>
#include <optional>
#include <string>

#include "dwell/profile_manager.h"
#include "scheduler_sim/workload/workload.h"

namespace dwell::sim {

// What is set here wins over the workload, the settings file and the variables.
struct Command {
  std::string workload_path;
  std::optional<Duration> duration;
  std::optional<std::uint64_t> seed;
  std::optional<std::string> settings_path;
  std::optional<std::string> log_path;
  std::optional<Mode> mode;
  std::optional<Duration> threshold;
  std::optional<std::string> fault_log_path;
  bool logs_runs = false;
  bool forever = false;
  bool virtual_clock = false;
  bool json = false;
};

// Returns the exit code.
int Execute(const Command& command);

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_COMMAND_H_
