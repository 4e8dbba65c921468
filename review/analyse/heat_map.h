// The latency of events over time.

#ifndef DWELL_REVIEW_ANALYSE_HEAT_MAP_H_
#define DWELL_REVIEW_ANALYSE_HEAT_MAP_H_

#include "review/analyse/time_slices.h"
#include "review/read/records.h"

namespace dwell::review {

struct HeatMap {
  void Add(const format::SummaryRecord& summary);
  void Add(const format::SlowRecord& event);
  void Merge(const HeatMap& other);

  // The delay and the cost of all events, from summaries. The less that a table tells apart, the
  // shorter its steps are.
  TimeSlices overall{800};
  TimeSlices by_host{2400};
  TimeSlices by_series{4000};  // By host too, and with the buckets.

  // Slow records at their own times, by delay plus cost, for each event type and verdict.
  TimeSlices slow{4000};
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_HEAT_MAP_H_
