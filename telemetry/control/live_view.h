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
  std::vector<FlowStats> flows;
  std::vector<KeyStats> keys;
  std::vector<RunningEvent> running;        // Oldest first.
  std::map<int, std::string> thread_names;  // Of those that are overdue, by id.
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

struct PrometheusQuery {
  std::string_view daemon;  // Unless it is empty, a label on every sample.
  bool with_keys = false;
};

struct PrometheusPage {
  std::string text;
  std::map<std::string, std::string> exemplars;  // As in format::MetricsReply.
};

PrometheusPage PrometheusText(const LiveView& view, const PrometheusQuery& query);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_CONTROL_LIVE_VIEW_H_
