// Statistics, merged over threads. Safe from any thread, also after Stop.
//
// Taking a snapshot allocates and takes a lock, but never holds up a recording thread. An event is
// in a snapshot whole or not at all.

#ifndef DWELL_SNAPSHOT_H_
#define DWELL_SNAPSHOT_H_

#ifdef DWELL_DISABLE
#pragma GCC system_header  // The empty bodies leave their parameters unused.
#endif

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dwell/internal/linkage.h"
#include "dwell/profile_manager.h"

namespace dwell {

// Count, total, minimum and maximum are exact, and percentiles are within 1%. With no values, the
// optional figures are empty.
struct Distribution {
  struct Bin {
    double mid_us = 0;  // Every value in the bin is within 0.8% of this.
    std::uint64_t count = 0;
  };

  // The smallest value that `percent` (0 to 100) of all values do not exceed.
  DWELL_API std::optional<double> PercentileUs(double percent) const DWELL_IF_DISABLED({});

  std::uint64_t count = 0;
  double total_us = 0;
  std::optional<double> min_us;
  std::optional<double> mean_us;
  std::optional<double> max_us;
  std::vector<Bin> bins;  // Ascending, and none empty.
};

// One event type on one resource.
struct EventStats {
  int resource = 0;
  std::string event;
  std::uint64_t count = 0;
  std::uint64_t slow = 0;
  Distribution delay;  // Of the events that had a `ready_at`.
  Distribution cost;
  // One value for each event that used the bucket: its total in that event.
  std::map<std::string, Distribution> buckets;
  std::map<std::string, Distribution> spans;
  std::map<std::string, std::int64_t> counts;
  // How much the events with a negative count took off each of those.
  std::map<std::string, std::uint64_t> counts_subtracted;
  // Time of which dwell could not tell whether it kept anyone waiting. It is in no other figure.
  double unmeasured_us = 0;
  std::string resource_name = {};
};

// One type of flow.
struct FlowStats {
  struct Stage {
    Distribution delay;  // Queued for it. A wait with a name is under `waits` instead.
    Distribution cost;
  };

  std::string flow;
  std::uint64_t count = 0;
  std::uint64_t slow = 0;
  std::uint64_t unended = 0;  // Destroyed without End, and not in `count`.
  Distribution total;
  Distribution tail;                    // After the last stage, likewise.
  std::map<std::string, Stage> stages;  // By event type.
  std::map<std::string, Distribution> waits;
};

// The events, or the flows, of one key. Keys that are not listed add up under the name "(other)".
struct KeyStats {
  std::string key;  // Its type, such as "topic".
  std::string name;
  bool of_flows = false;
  std::uint64_t count = 0;
  std::uint64_t slow = 0;
  // Up to this many more of the key's are under "(other)". For that itself: no one key in it has
  // more.
  std::uint64_t error = 0;
  Distribution time;  // The events' costs, or the flows' totals.
};

// What dwell could not measure or keep, over the whole process since Start.
struct Health {
  std::uint64_t slow_written = 0;     // Slow records that reached the log.
  std::uint64_t slow_suppressed = 0;  // Slow events that were only counted: see the rate limit.
  std::uint64_t slow_dropped = 0;     // Slow events lost to a full ring or a failed write.
  std::uint64_t profile_written = 0;  // Profile records that reached their log.
  std::uint64_t profile_dropped = 0;  // Profile records lost to a full ring or a failed write.
  std::uint64_t lines_dropped = 0;    // Readable lines and other records that could not be written.
  std::uint64_t clock_anomalies = 0;  // Ticks that ran backwards, or a `ready_at` that cannot be.
  std::uint64_t unrecorded = 0;       // Events and spans past the memory or thread limit.
  std::uint64_t too_deep = 0;         // Events nested deeper than kMaxNesting.
  std::uint64_t abandoned = 0;        // Events that ended on another thread or out of order.
  std::uint64_t tags_dropped = 0;     // Tags past kMaxTags.
  std::uint64_t names_refused = 0;    // Names past their limit, and resource indices out of range.
  std::uint64_t memory_bytes = 0;     // In use under `limits.memory_bytes`; less is resident.
  std::uint64_t descriptors = 0;      // Open now in the host's table.
  std::uint64_t reentered = 0;  // Calls from a signal handler that had interrupted dwell itself.
  std::uint64_t flows_unended = 0;    // Flows that were destroyed without End.
  std::uint64_t left_open = 0;        // Events that were open across a co_await, without Suspend.
  std::uint64_t hook_calls_lost = 0;  // Calls of `on_slow` that threw, or that it fell behind by.
  std::uint64_t dumps_lost = 0;  // Dumps that were asked for and refused, or could not be written.
};

enum class Period : std::uint8_t {
  kLifetime,  // Since Start.
  kWindow,  // Since the resource entered profile mode or StartWindow was called; else since Start.
};

struct Snapshot {
  std::vector<EventStats> events;  // By resource, then by name.
  Health health;
  // These two belong to no resource, so a snapshot of one has neither.
  std::vector<FlowStats> flows = {};  // By name.
  std::vector<KeyStats> keys = {};    // The heaviest of each type first.
};

DWELL_API Snapshot TakeSnapshot(Period period = Period::kLifetime) DWELL_IF_DISABLED({});
DWELL_API Snapshot TakeSnapshot(const ProfileManager& profile, Period period = Period::kLifetime)
    DWELL_IF_DISABLED({});

// The lifetime figures in Prometheus's text format, version 0.0.4, for a host's own HTTP server.
DWELL_API std::string PrometheusText() DWELL_IF_DISABLED({});

}  // namespace dwell

#endif  // DWELL_SNAPSHOT_H_
