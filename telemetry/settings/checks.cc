#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "dwell/pmu/catalog.h"
#include "telemetry/format/text.h"
#include "telemetry/format/vocabulary.h"
#include "telemetry/os/descriptors.h"
#include "telemetry/settings/bounds.h"
#include "telemetry/settings/settings.h"

namespace dwell::internal {

absl::StatusOr<Mode> ParseMode(std::string_view text) {
  const std::string name =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace({text.data(), text.size()}));
  const auto* found = std::find(format::kModeNames.begin(), format::kModeNames.end(), name);
  if (found != format::kModeNames.end())
    return static_cast<Mode>(found - format::kModeNames.begin());
  return absl::InvalidArgumentError(format::Quoted(text) + " is not one of off, watch, profile");
}

absl::StatusOr<pmu::Selection> ChooseCounters(const Options::Pmu& options) {
  if (!options.enabled) return pmu::Selection();
  absl::StatusOr<pmu::Catalog> catalog = pmu::Catalog::Load({.tables = options.tables});
  if (!catalog.ok()) return catalog.status();
  return catalog->Select(options.events, options.metrics);
}

absl::Status CheckOptions(const Options& options) {
  absl::Status status;
  const auto within = [&status](std::string_view name, auto value, auto min, auto max) {
    if (value >= min && value <= max) return;
    status.Update(absl::InvalidArgumentError(
        fmt::format("options.{} is {}; it must be from {} to {}", name, value, min, max)));
  };
  const auto at_least = [&status](std::string_view name, std::chrono::nanoseconds value,
                                  std::chrono::milliseconds min = {}) {
    if (value >= min && value <= std::chrono::hours(24 * 365)) return;
    status.Update(absl::InvalidArgumentError(
        fmt::format("options.{} must be from {} ms to a year", name, min.count())));
  };
  at_least("threshold", options.threshold);
  at_least("profile_threshold", options.profile_threshold);
  for (const auto& [index, resource] : options.resources) {
    within("resources: an index", index, 0, kMaxResources - 1);
    at_least("resources: a threshold", resource.threshold.value_or(options.threshold));
  }
  for (const auto& [name, threshold] : options.event_thresholds) {
    at_least("event_thresholds: " + format::Quoted(name), threshold);
  }
  for (const auto& [name, threshold] : options.flow_thresholds)
    at_least("flow_thresholds: " + format::Quoted(name), threshold);
  within("log.max_bytes", options.log.max_bytes, kLeastLogBytes, UINT64_MAX);
  within("log.profile_max_bytes", options.log.profile_max_bytes, kLeastLogBytes, UINT64_MAX);
  within("log.files", options.log.files, 1, kMaxLogFiles);
  within("log.burst", options.log.burst, 1, kMaxRecordRate);
  within("log.per_second", options.log.per_second, 1, kMaxRecordRate);
  at_least("log.summary_interval", options.log.summary_interval, kLeastSummaryInterval);
  within("limits.memory_bytes", options.limits.memory_bytes, kLeastMemoryBytes, UINT64_MAX);
  within("recorder.bytes", options.recorder.bytes, kLeastHistoryBytes, UINT64_MAX);
  within("limits.descriptors", options.limits.descriptors, 0, kMaxDescriptorBudget);
  at_least("limits.stop_deadline", options.limits.stop_deadline);
  return status;
}

}  // namespace dwell::internal
