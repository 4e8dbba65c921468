// Works out an event's metrics, and sets them beside what is usual for its thread.

#ifndef DWELL_TELEMETRY_REPORT_EVENT_METRICS_H_
#define DWELL_TELEMETRY_REPORT_EVENT_METRICS_H_

#include <string>

#include "telemetry/diagnose/measurement.h"
#include "telemetry/format/fields.h"

namespace dwell::internal {

using MetricValues = format::Named<std::optional<double>>;

// A value, or none, for each of the run's metrics.
MetricValues MetricsOf(const Counts& counts, const CounterSetup& counters);

// "; ipc 0.31 (usually 1.42), ..." for the few that differ most.
std::string MetricsText(const MetricValues& values, const MetricValues& usual,
                        const CounterSetup& counters);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_EVENT_METRICS_H_
