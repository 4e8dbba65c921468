#include "review/analyse/heat_map.h"

namespace dwell::review {

void HeatMap::Add(const format::SummaryRecord& summary) {
  const format::Interval& interval = summary.interval;
  for (const Quantity quantity : {Quantity::kDelay, Quantity::kCost}) {
    const bool is_cost = quantity == Quantity::kCost;
    Slice slice =
        Slice::Of(is_cost ? interval.cost : interval.delay, interval.start.us, summary.time.us);
    if (is_cost) slice.slow = interval.slow;
    overall.Add({quantity, 0, "", ""}, "", slice);
    by_host.Add({quantity, 0, "", ""}, summary.host, slice);
    if (is_cost) {
      for (const auto& [name, bucket] : interval.buckets)
        slice.buckets_us.At(name) += bucket.total_us;
    }
    by_series.Add({quantity, summary.resource, summary.event, ""}, summary.host, slice);
  }
}

void HeatMap::Add(const format::SlowRecord& event) {
  slow.Add({Quantity::kSlowRecord, 0, event.event, format::NameOf(event.verdict)}, event.host,
           Slice::Of(event.delay_us.value_or(0) + event.cost_us, event.time.us));
}

void HeatMap::Merge(const HeatMap& other) {
  for (const auto table :
       {&HeatMap::overall, &HeatMap::by_host, &HeatMap::by_series, &HeatMap::slow})
    (this->*table).Merge(other.*table);
}

}  // namespace dwell::review
