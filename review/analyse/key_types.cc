#include "review/analyse/key_types.h"

namespace dwell::review {

Groups& KeyTypes::GroupsOf(std::string_view type) {
  return types_.try_emplace(std::string(type), std::string(type)).first->second;
}

void KeyTypes::Add(const format::KeySummaryRecord& summary) {
  const format::KeyFigures& figures = summary.interval;
  GroupsOf(figures.key).Add(summary);
  Slice slice = Slice::Of(figures.time_us, summary.start.us, summary.time.us);
  slice.slow = figures.slow;
  slices_.Add(
      {figures.of_flows ? Quantity::kFlowKey : Quantity::kEventKey, 0, figures.key, figures.name},
      summary.host, slice);
}

void KeyTypes::Merge(const KeyTypes& other) {
  for (const auto& [type, groups] : other.types_) GroupsOf(type).Merge(groups);
  slices_.Merge(other.slices_);
}

}  // namespace dwell::review
