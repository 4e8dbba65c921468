#include "review/analyse/part_slices.h"

namespace dwell::review {

void PartSlices::Add(const format::SummaryRecord& summary) {
  for (const auto& [name, span] : summary.interval.spans) {
    slices.Add({Quantity::kSpan, summary.resource, summary.event, name}, summary.host,
               Slice::Of(span, summary.interval.start.us, summary.time.us));
  }
}

void PartSlices::Add(const format::FlowSummaryRecord& summary) {
  const auto add = [&](Quantity quantity, std::string_view part, const format::Figures& figures) {
    Slice slice = Slice::Of(figures, summary.start.us, summary.time.us);
    if (quantity == Quantity::kFlowTotal) slice.slow = summary.interval.slow;
    slices.Add({quantity, 0, summary.flow, part}, summary.host, slice);
  };
  add(Quantity::kFlowTotal, "", summary.interval.total);
  add(Quantity::kFlowTail, "", summary.interval.tail);
  for (const auto& [name, wait] : summary.interval.waits) add(Quantity::kFlowWait, name, wait);
  for (const auto& [name, stage] : summary.interval.stages) {
    add(Quantity::kStageDelay, name, stage.delay);
    add(Quantity::kStageCost, name, stage.cost);
  }
}

}  // namespace dwell::review
