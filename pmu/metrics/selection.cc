#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "dwell/pmu/catalog.h"
#include "pmu/metrics/compiler.h"
#include "pmu/text/text.h"

namespace dwell::pmu {

std::size_t Selection::Add(EventSpec event) {
  for (std::size_t i = 0; i < events_.size(); ++i) {
    if (SameEncoding(events_[i], event)) return i;
  }
  events_.push_back(std::move(event));
  return events_.size() - 1;
}

// Small metrics choose first, since they are the ones that can fit in a group.
void Selection::ClusterByMetric() {
  std::set<std::pair<std::size_t, std::size_t>> by_size;
  for (std::size_t i = 0; i < metrics().size(); ++i) {
    if (set_.Needs(i).size() > 1) by_size.emplace(set_.Needs(i).size(), i);
  }
  int cluster = static_cast<int>(kMaxEvents);  // Above those of the default events.
  for (const auto& [size, metric] : by_size) {
    ++cluster;
    for (const std::size_t input : set_.Needs(metric)) {
      const std::optional<std::size_t> event = event_of_input_[input];
      if (event && events_[*event].cluster == 0) events_[*event].cluster = cluster;
    }
  }
}

absl::StatusOr<Selection> Catalog::Select(const std::vector<std::string>& events,
                                          const std::vector<std::string>& metrics) const {
  Selection selection;
  const bool defaults = events.empty() && metrics.empty();
  selection.is_default_ = defaults;
  if (defaults) selection.events_ = DefaultEvents();
  for (const std::string& name : events) {
    absl::StatusOr<EventSpec> event = ParseEvent(name);
    if (!event.ok()) return At(Quote(name), event.status());
    selection.Add(*std::move(event));
  }

  MetricCompiler compiler(*data_);
  for (const std::string& name : defaults ? std::vector<std::string>{"basic"} : metrics) {
    absl::Status status = compiler.Add(name);
    if (!status.ok() && !absl::IsFailedPrecondition(status)) return status;
    if (!status.ok()) selection.notices_.emplace_back(status.message());
  }
  const MetricSet& set = selection.set_ = std::move(compiler).Finish();

  std::vector<absl::StatusOr<EventSpec>> inputs;
  for (const std::string& name : set.inputs()) inputs.push_back(ParseEvent(name));
  for (std::size_t i = 0; i < set.metrics().size(); ++i) {
    const std::vector<std::size_t>& needs = set.Needs(i);
    const auto bad =
        std::find_if(needs.begin(), needs.end(), [&](std::size_t n) { return !inputs[n].ok(); });
    if (bad == needs.end()) {
      for (const std::size_t input : needs) selection.Add(*inputs[input]);
    } else {
      selection.notices_.push_back(fmt::format(
          "{} has no value, since {} cannot be counted: {}", Escaped(set.metrics()[i].name),
          Quote(set.inputs()[*bad]), std::string(inputs[*bad].status().message())));
    }
  }
  if (selection.events_.size() > kMaxEvents) {
    return absl::InvalidArgumentError(
        fmt::format("more than {} events: these need {}", kMaxEvents, selection.events_.size()));
  }
  // A threshold gets no counters of its own, but may use those that are there.
  for (const absl::StatusOr<EventSpec>& input : inputs) {
    std::optional<std::size_t>& event = selection.event_of_input_.emplace_back();
    for (std::size_t i = 0; input.ok() && i < selection.events_.size(); ++i) {
      if (SameEncoding(selection.events_[i], *input)) event = i;
    }
  }
  selection.ClusterByMetric();
  return selection;
}

}  // namespace dwell::pmu
