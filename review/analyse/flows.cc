#include "review/analyse/flows.h"

namespace dwell::review {

FlowFigures& FlowFigures::operator+=(const FlowFigures& other) {
  for (const auto number :
       {&FlowFigures::count, &FlowFigures::slow, &FlowFigures::unended, &FlowFigures::slow_records,
        &FlowFigures::suppressed, &FlowFigures::dropped})
    this->*number += other.*number;
  total += other.total;
  tail += other.tail;
  stage_delays += other.stage_delays;
  stage_costs += other.stage_costs;
  waits += other.waits;
  causes += other.causes;
  return *this;
}

ByName<const Histogram*> FlowFigures::Parts() const {
  ByName<const Histogram*> parts;
  for (const auto& [name, delay] : stage_delays) parts["queued for " + name] = &delay;
  for (const auto& [name, cost] : stage_costs) parts["in " + name] = &cost;
  for (const auto& [name, wait] : waits) parts["waiting for " + name] = &wait;
  parts["after its last stage"] = &tail;
  std::erase_if(parts, [](const auto& part) { return part.second->total_us.value() == 0; });
  return parts;
}

void Flows::Add(const format::FlowSummaryRecord& summary) {
  FlowFigures& figures = types.At(summary.flow);
  figures.count += summary.interval.count;
  figures.slow += summary.interval.slow;
  figures.unended += summary.interval.unended;
  figures.total += summary.interval.total;
  figures.tail += summary.interval.tail;
  figures.waits += summary.interval.waits;
  for (const auto& [name, stage] : summary.interval.stages) {
    figures.stage_delays.At(name) += stage.delay;
    figures.stage_costs.At(name) += stage.cost;
  }
}

void Flows::Add(const format::SlowFlowRecord& flow) {
  FlowFigures& figures = types.At(flow.flow);
  ++figures.slow_records;
  if (!flow.incident || !flow.incident->thread_index)
    figures.causes.At(flow.cause.where)
        .Add(flow.cause.took_us, flow.time.us, flow.host, "", flow.cause.part);
}

void Flows::Add(const format::FlowLossRecord& loss) {
  FlowFigures& figures = types.At(loss.flow);
  figures.suppressed += loss.suppressed;
  figures.dropped += loss.dropped;
}

std::uint64_t Flows::Total(std::uint64_t FlowFigures::*count) const {
  std::uint64_t total = 0;
  for (const auto& [name, figures] : types) total += figures.*count;
  return total;
}

}  // namespace dwell::review
