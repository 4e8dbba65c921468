// The counters of a thread that takes its own baselines, and its schedstat file. Only that thread
// uses them. They run free: a count is the difference of two readings.

#ifndef DWELL_TELEMETRY_RECORD_OWN_COUNTERS_H_
#define DWELL_TELEMETRY_RECORD_OWN_COUNTERS_H_

#include "dwell/pmu/counters.h"
#include "telemetry/counters/usual_counts.h"
#include "telemetry/os/descriptors.h"
#include "telemetry/segment/capture.h"

namespace dwell::internal {

struct OwnCounters {
  Descriptor schedstat;
  pmu::CounterSet set;
  UsualCounts usual;
  pmu::Reading latest;
  pmu::Reading baseline;
  pmu::Reading kept[kMaxNesting];  // As OpenEvent::kept_baseline.
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_OWN_COUNTERS_H_
