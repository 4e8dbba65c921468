// Puts the readings of a thread, its own and the observer's, together for one event.

#ifndef DWELL_TELEMETRY_DIAGNOSE_MEASUREMENT_H_
#define DWELL_TELEMETRY_DIAGNOSE_MEASUREMENT_H_

#include <optional>
#include <vector>

#include "telemetry/counters/counter_setup.h"
#include "telemetry/diagnose/accounting.h"
#include "telemetry/diagnose/capture.h"
#include "telemetry/observe/baselines.h"

namespace dwell::internal {

// A value for each of a run's counters, and the time that they stand for.
struct Counts {
  std::vector<pmu::Value> values;
  std::optional<double> seconds;
};

struct Measurement {
  Accounting cost;
  std::optional<int> processor;  // That the thread was last seen on.
  // For an event that was only late: how much of its delay its thread waited for a CPU.
  double delay_runqueue_us = 0;

  Counts counts;
  // The stretch in which the perf events were read. Where that is not close to the event, their
  // counts are scaled from the thread's CPU time in it to that in the event.
  std::optional<double> counters_window_us;
  Counts usual;
};

// `history` may be empty.
Measurement Measure(const Capture& capture, const ThreadHistory& history,
                    const CounterSetup& counters, TickRate rate);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_DIAGNOSE_MEASUREMENT_H_
