#include "telemetry/settings/origin.h"

#include <filesystem>

#include "telemetry/format/text.h"

namespace dwell::internal {

absl::StatusOr<SettingsOrigin::Reloaded> SettingsOrigin::Reload() const {
  // Opening a pipe would block, and reading one again would find it empty.
  if (std::error_code error; std::filesystem::is_other(path, error)) {
    return absl::FailedPreconditionError(format::Printable(path) + ": not a regular file");
  }
  Options now = before;
  if (absl::Status status = ApplySettingsFile(path, now); !status.ok()) return status;

  std::string remarks;
  if (mode && now.mode != after.mode) remarks += "; DWELL_MODE still wins over its mode";
  if (threshold && now.threshold != after.threshold) {
    remarks += "; DWELL_THRESHOLD still wins over its threshold";
  }
  if (now.clock != after.clock || now.log != after.log || now.control != after.control ||
      now.pmu != after.pmu || now.limits != after.limits || now.recorder != after.recorder) {
    remarks += "; its changes to other than modes and thresholds need a restart";
  }
  now.mode = mode.value_or(now.mode);
  now.threshold = threshold.value_or(now.threshold);
  return Reloaded{ModesAndThresholds::From(now), remarks};
}

}  // namespace dwell::internal
