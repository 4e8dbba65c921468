// Modes and thresholds as values.

#ifndef DWELL_TELEMETRY_SETTINGS_THRESHOLDS_H_
#define DWELL_TELEMETRY_SETTINGS_THRESHOLDS_H_

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "dwell/options.h"

namespace dwell::internal {

// Sets a mode or a threshold: for one resource, for one type of event or flow, or else for all
// resources.
struct Change {
  // "mode profile on resource 1"
  std::string Describe() const;

  std::optional<int> resource;
  std::optional<std::string> event;
  std::optional<Mode> mode;
  std::optional<std::chrono::nanoseconds> threshold;
  std::optional<std::chrono::nanoseconds> profile_threshold;
  std::optional<std::string> flow;
};

struct ModesAndThresholds {
  static ModesAndThresholds From(const Options& options);

  void Apply(const Change& change);

  Mode ModeOf(int resource) const;
  std::chrono::nanoseconds ThresholdOf(int resource) const;
  std::optional<std::chrono::nanoseconds> ThresholdOf(std::string_view event) const;
  std::chrono::nanoseconds ThresholdOf(int resource, std::string_view event) const {
    return ThresholdOf(event).value_or(ThresholdOf(resource));
  }

  std::chrono::nanoseconds ThresholdOfFlow(std::string_view flow) const;

  Mode mode = Mode::kOff;
  std::chrono::nanoseconds threshold{};
  std::chrono::nanoseconds profile_threshold{};
  std::map<int, Options::Resource> resources;
  std::map<std::string, std::chrono::nanoseconds> event_thresholds;  // By name, in lower case.
  std::map<std::string, std::chrono::nanoseconds> flow_thresholds;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SETTINGS_THRESHOLDS_H_
