// All that can be asked of a running daemon, at one moment.

#ifndef DWELL_TELEMETRY_CONTROL_LIVE_VIEW_H_
#define DWELL_TELEMETRY_CONTROL_LIVE_VIEW_H_

#include <string>
#include <string_view>
#include <vector>

#include "dwell/snapshot.h"
#include "telemetry/format/replies.h"
#include "telemetry/observe/running_event.h"
#include "telemetry/report/record_clock.h"
#include "telemetry/state/run_state.h"

namespace dwell::internal {

struct LiveView {
  static LiveView Take(RunState& state, Period period);

  ModesAndThresholds settings;
  std::vector<EventStats> events;
  std::vector<RunningEvent> running;  // Oldest first.
  double oldest_running_us = 0;
  SlowList::Contents slow;
  format::LiveHealth health;
  std::vector<std::shared_ptr<WatchedProcess>>
      processes;  // Only for `dwell run`, which merges them.
};

format::LiveHealth HealthOf(const RunState& state);

// Fills in the fields from `settings` to `health`. They refer to `view`.
void FillStatsReply(const LiveView& view, bool with_bins, const Names& names,
                    const RecordClock& clock, format::StatsReply& reply);

// `daemon`, unless it is empty, is a label on every sample.
std::string PrometheusText(const LiveView& view, std::string_view daemon);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_CONTROL_LIVE_VIEW_H_
