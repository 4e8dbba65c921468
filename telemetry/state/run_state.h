// The one owner of what a run knows. Each Start makes a new one, so nothing has to be reset, and it
// can still be read after Stop. Every member is safe from any thread.

#ifndef DWELL_TELEMETRY_STATE_RUN_STATE_H_
#define DWELL_TELEMETRY_STATE_RUN_STATE_H_

#include <cstdint>

#include "telemetry/clock/tick_clock.h"
#include "telemetry/os/memory_budget.h"
#include "telemetry/segment/segment.h"
#include "telemetry/settings/live_settings.h"
#include "telemetry/state/names.h"
#include "telemetry/state/processes.h"
#include "telemetry/state/slow_list.h"
#include "telemetry/stats/statistics.h"

namespace dwell::internal {

// How `limits.memory_bytes` is shared out.
struct MemoryShares {
  explicit MemoryShares(std::uint64_t limit)
      : observer_bytes(std::min<std::uint64_t>(limit / 4, (64 << 20) + limit / 16)),
        segment_bytes(std::min<std::uint64_t>(limit - observer_bytes, Segment::kLargestBytes)),
        threads(std::min<std::uint64_t>(limit / (64 << 10), kMaxThreads)) {}

  // A third of the segment at most.
  std::size_t HistoryBytes(std::uint64_t wanted) const {
    return std::min<std::uint64_t>(wanted, segment_bytes / 3);
  }

  std::size_t observer_bytes;
  std::size_t segment_bytes;
  std::size_t threads;
};

struct RunState {
  // Takes the segment over from any earlier run, and forgets what that one left in it. The run
  // begins with LiveSettings::Begin.
  RunState(Segment shared, std::uint64_t number, TickRate tick_rate, std::uint64_t memory_limit);

  std::uint64_t memory_bytes() const {
    return std::min<std::size_t>(segment.header().used.load(), segment.size()) + budget.used();
  }

  const Segment segment;
  const std::uint64_t run_number;
  const TickRate rate;
  const MemoryShares shares;
  MemoryBudget budget;
  Names names;
  Processes processes;
  Statistics statistics;
  LiveSettings settings;
  SlowList slow_list;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_STATE_RUN_STATE_H_
