// Carries out what operators ask of a run. For one thread.

#ifndef DWELL_TELEMETRY_CONTROL_COMMANDS_H_
#define DWELL_TELEMETRY_CONTROL_COMMANDS_H_

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "telemetry/control/live_view.h"
#include "telemetry/control/request.h"
#include "telemetry/observe/run_setup.h"

namespace dwell::internal {

class Commands {
 public:
  struct Hooks {
    // Hears of each change, for the log.
    std::function<void(std::string_view change)> on_change;
    // Returns the path that the dump will have.
    std::function<absl::StatusOr<std::string>(std::string_view reason)> plan_dump;
  };

  Commands(const RunSetup& setup, RunState& state, Hooks hooks);

  // The reply, with its line's end.
  std::string Answer(std::string_view line);

  // Ends the timed modes that are due, and returns how long it is until the next.
  std::optional<std::chrono::nanoseconds> EndTimedModes();

 private:
  absl::StatusOr<std::string> Alter(const Request& request);
  absl::StatusOr<std::string> Reload();
  std::string Stats(const Request& request);
  template <typename Type>
  bool IsRegistered(const std::string& name, std::size_t types) const;

  const RunSetup& setup_;
  RunState& state_;
  const Hooks hooks_;
  RecordClock clock_;
  const std::string run_;
  const std::int64_t began_ns_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_CONTROL_COMMANDS_H_
