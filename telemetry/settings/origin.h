// Where a run's settings came from, so that its file can be read again.

#ifndef DWELL_TELEMETRY_SETTINGS_ORIGIN_H_
#define DWELL_TELEMETRY_SETTINGS_ORIGIN_H_

#include <chrono>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "dwell/options.h"
#include "telemetry/settings/thresholds.h"

namespace dwell::internal {

struct SettingsOrigin {
  struct Reloaded {
    ModesAndThresholds settings;
    std::string remarks;  // On what the file asks for in vain.
  };

  absl::StatusOr<Reloaded> Reload() const;

  std::string path;  // Absolute.
  Options before;    // So that a key which has left the file goes back to its earlier value.
  Options after;
  // From the variables, which win over the file.
  std::optional<Mode> mode;
  std::optional<std::chrono::nanoseconds> threshold;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SETTINGS_ORIGIN_H_
