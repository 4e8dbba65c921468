#include "review/analyse/filter.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "absl/strings/match.h"

namespace dwell::review {
namespace {

template <typename List, typename Value>
bool Allows(const List& list, const Value& value) {
  return list.empty() || std::find(list.begin(), list.end(), value) != list.end();
}

bool AllowsName(const std::vector<std::string>& names, std::string_view name) {
  return names.empty() || std::any_of(names.begin(), names.end(), [name](const std::string& each) {
           return absl::EqualsIgnoreCase(each, {name.data(), name.size()});
         });
}

bool HasTags(const Filter& filter, const auto& event) {
  return std::all_of(filter.tags.begin(), filter.tags.end(), [&event](const auto& tag) {
    const std::pair<std::string_view, std::string_view> wanted(tag.first, tag.second);
    return std::find(event.tags.begin(), event.tags.end(), wanted) != event.tags.end();
  });
}

bool AllowsResource(const Filter& filter, const auto& record) {
  if (filter.resource_names.empty()) return Allows(filter.resources, record.resource);
  // A count of victims has no name, and counts only beside its culprit.
  if constexpr (requires { record.resource_name; }) {
    return AllowsName(filter.resource_names, record.resource_name) ||
           std::ranges::count(filter.resources, record.resource) > 0;
  }
  return true;
}

bool HasStage(const Filter& filter, const auto& record) {
  if constexpr (requires { record.stages; }) {
    if (std::ranges::any_of(record.stages, [&](const format::Stage& stage) {
          return AllowsName(filter.events, stage.event);
        }))
      return true;
  }
  return filter.events.empty();
}

template <typename Kind>
bool IsKindInScope(const Filter& filter, const Logged<Kind>& record) {
  const auto begins_run = [&record](const std::string& start) {
    return record.run.starts_with(start);
  };
  if (!AllowsName(filter.hosts, record.host) ||
      (!filter.runs.empty() && std::none_of(filter.runs.begin(), filter.runs.end(), begins_run))) {
    return false;
  }

  if constexpr (requires { record.resource; }) {
    if (!filter.flows.empty() || !AllowsResource(filter, record)) return false;
  } else if constexpr (requires { record.flow; }) {
    return AllowsName(filter.flows, record.flow) && filter.resources.empty() &&
           filter.resource_names.empty() && HasStage(filter, record);
  } else if constexpr (std::is_same_v<Kind, format::KeySummaryRecord>) {
    return filter.resources.empty() && filter.resource_names.empty() && filter.events.empty() &&
           filter.flows.empty();
  }
  // A wave has no type, since it may hold events of several. It goes with its culprit.
  if constexpr (requires { record.event; }) {
    if (!AllowsName(filter.events, record.event)) return false;
  }
  return true;
}

template <typename Kind>
bool IsKindChosen(const Filter& filter, const Logged<Kind>& record) {
  if constexpr (std::is_same_v<Kind, format::HeaderRecord>) return true;

  // The next record of one that goes on comes when it has lasted twice as long.
  std::int64_t start_us = record.time.us;
  double lasts_us = 0;
  if constexpr (std::is_same_v<Kind, format::SummaryRecord>) start_us = record.interval.start.us;
  if constexpr (requires { record.start; }) start_us = record.start.us;
  if constexpr (std::is_same_v<Kind, format::StuckRecord>) lasts_us = 2 * record.age_us;
  if constexpr (std::is_same_v<Kind, format::BacklogRecord>) lasts_us = record.length_us;
  if (record.time.us + std::llround(std::min(lasts_us, 1e15)) < filter.since_us ||
      start_us > filter.until_us)
    return false;

  if constexpr (std::is_same_v<Kind, format::BacklogRecord>) return !filter.ChoosesAmongEvents();
  if constexpr (std::is_base_of_v<format::ProfileRecord, Kind>) {
    return Allows(filter.verdicts, record.verdict) && HasTags(filter, record);
  }
  if constexpr (std::is_same_v<Kind, format::StuckRecord> ||
                std::is_same_v<Kind, format::SlowFlowRecord>) {
    return filter.verdicts.empty() && HasTags(filter, record);
  }
  return true;
}

}  // namespace

bool Filter::IsInScope(const Record& record) const {
  return std::visit([this](const auto* kind) { return IsKindInScope(*this, *kind); }, record);
}

bool Filter::Chooses(const Record& record) const {
  return std::visit([this](const auto* kind) { return IsKindChosen(*this, *kind); }, record);
}

}  // namespace dwell::review
