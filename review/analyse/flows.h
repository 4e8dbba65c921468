// The figures of each type of flow, merged over runs and hosts, and what made flows slow.

#ifndef DWELL_REVIEW_ANALYSE_FLOWS_H_
#define DWELL_REVIEW_ANALYSE_FLOWS_H_

#include "review/analyse/overview.h"
#include "review/analyse/sums.h"
#include "telemetry/format/flow_records.h"

namespace dwell::review {

struct FlowFigures {
  FlowFigures& operator+=(const FlowFigures& other);

  // The time in each part, by a label such as "queued for route".
  ByName<const Histogram*> Parts() const;
  std::uint64_t slow_total() const { return slow_records + suppressed + dropped; }

  // From summaries, and so of all flows.
  std::uint64_t count = 0;
  std::uint64_t slow = 0;
  std::uint64_t unended = 0;
  Histogram total;
  Histogram tail;
  ByName<Histogram> stage_delays;
  ByName<Histogram> stage_costs;
  ByName<Histogram> waits;

  std::uint64_t slow_records = 0;
  std::uint64_t suppressed = 0;
  std::uint64_t dropped = 0;
  ByName<Cause> causes;  // Of the records that no slow event explains, by their longest part.
};

struct Flows {
  void Add(const format::FlowSummaryRecord& summary);
  void Add(const format::SlowFlowRecord& flow);
  void Add(const format::FlowLossRecord& loss);
  void Merge(const Flows& other) { types += other.types; }

  std::uint64_t Total(std::uint64_t FlowFigures::*count) const;

  ByName<FlowFigures> types;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_FLOWS_H_
