#include "telemetry/settings/thresholds.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"
#include "telemetry/format/vocabulary.h"

namespace dwell::internal {

std::string Change::Describe() const {
  std::string where = resource ? fmt::format("on resource {}", *resource) : "on every resource";
  if (event) where = "for the event type " + format::Quoted(*event);
  if (flow) where = "for the flow type " + format::Quoted(*flow);
  std::vector<std::string> parts;
  if (mode) {
    parts.push_back(fmt::format("mode {} {}", format::NameOf(*mode, format::kModeNames), where));
  }
  if (threshold) {
    parts.push_back(fmt::format("threshold {} {}", format::DurationText(*threshold), where));
  }
  if (profile_threshold) {
    parts.push_back("profile threshold " + format::DurationText(*profile_threshold));
  }
  return absl::StrJoin(parts, ", ");
}

ModesAndThresholds ModesAndThresholds::From(const Options& options) {
  ModesAndThresholds settings{
      options.mode, options.threshold, options.profile_threshold, options.resources, {}};
  for (const auto& [name, threshold] : options.event_thresholds) {
    settings.event_thresholds[absl::AsciiStrToLower(name)] = threshold;
  }
  for (const auto& [name, threshold] : options.flow_thresholds)
    settings.flow_thresholds[absl::AsciiStrToLower(name)] = threshold;
  return settings;
}

void ModesAndThresholds::Apply(const Change& change) {
  if (change.mode && change.resource) {
    resources[*change.resource].mode = change.mode;
  } else if (change.mode) {
    mode = *change.mode;
    for (auto& [index, resource] : resources) resource.mode.reset();
  }
  profile_threshold = change.profile_threshold.value_or(profile_threshold);
  if (!change.threshold) return;
  const auto wanted = std::max(*change.threshold, std::chrono::nanoseconds(0));
  if (change.event) {
    event_thresholds[absl::AsciiStrToLower(*change.event)] = wanted;
  } else if (change.flow) {
    flow_thresholds[absl::AsciiStrToLower(*change.flow)] = wanted;
  } else if (change.resource) {
    resources[*change.resource].threshold = wanted;
  } else {
    threshold = wanted;
    for (auto& [index, resource] : resources) resource.threshold.reset();
  }
}

std::chrono::nanoseconds ModesAndThresholds::ThresholdOfFlow(std::string_view flow) const {
  const auto found = flow_thresholds.find(absl::AsciiStrToLower(std::string(flow)));
  return found == flow_thresholds.end() ? threshold : found->second;
}

Mode ModesAndThresholds::ModeOf(int resource) const {
  const auto found = resources.find(resource);
  return found == resources.end() ? mode : found->second.mode.value_or(mode);
}

std::chrono::nanoseconds ModesAndThresholds::ThresholdOf(int resource) const {
  const auto found = resources.find(resource);
  return found == resources.end() ? threshold : found->second.threshold.value_or(threshold);
}

std::optional<std::chrono::nanoseconds> ModesAndThresholds::ThresholdOf(
    std::string_view event) const {
  if (event_thresholds.empty()) return std::nullopt;
  const auto found = event_thresholds.find(absl::AsciiStrToLower(std::string(event)));
  return found == event_thresholds.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace dwell::internal
