// Decides which moments get a dump. Time is an argument, and any thread may call it.
//
// A dump is planned at its trigger and taken a little later, so that it shows what followed. Any
// other trigger meanwhile shares it. An incident gets one if it is among the worst of the last hour
// and there is a token for it.
//
// The history will not wait for a token. So an incident that is worse than all of those gets an
// extra dump without one, and that replaces the extra dump before it. A storm thus leaves a few
// files, and one of them has its worst incident.

#ifndef DWELL_TELEMETRY_HISTORY_DUMP_PLANNER_H_
#define DWELL_TELEMETRY_HISTORY_DUMP_PLANNER_H_

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "dwell/clock.h"
#include "telemetry/format/dump_records.h"
#include "telemetry/os/mutex.h"
#include "telemetry/report/rate_limiter.h"

namespace dwell::internal {

class DumpPlanner {
 public:
  static constexpr std::int64_t kDelayNs = 100'000'000;
  static constexpr std::int64_t kBetweenExtrasNs = 500'000'000;
  static constexpr std::size_t kWorstKept = 5;
  static constexpr int kBurst = 4;
  static constexpr std::chrono::seconds kTokenInterval{20};

  // Each has tokens of its own.
  enum class Asker : std::uint8_t { kIncident, kHost, kOperator };

  struct Plan {
    std::uint64_t number = 0;  // From 1.
    std::string_view trigger;
    std::string reason;
    Tick from = kNoTick;  // When the earliest of its incidents began; kNoTick for all there is.
    std::int64_t due_ns = 0;
    bool is_extra = false;
    std::uint64_t replaces = 0;
  };

  struct Incident {
    std::string_view trigger;  // A constant of DumpRecord's.
    Tick from;
    Tick to;
    Tick lasted_ticks;
  };

  void NoteIncident(const Incident& incident, std::int64_t now_ns);
  // Returns the dump's number, or 0 past the rate limit.
  std::uint64_t Request(Asker asker, std::string_view trigger, std::string_view reason,
                        std::int64_t now_ns);

  std::optional<std::int64_t> due_ns() const;
  // The plan, due or not. NoteTaken should follow.
  std::optional<Plan> TakePlan();
  void NoteTaken(const Plan& plan, Tick from, Tick to, std::int64_t now_ns);

  // The dump that has most of a stretch which is over, or that will have; 0 for none.
  std::uint64_t Covering(Tick from, Tick to) const;
  // That of the run's worst incident.
  std::uint64_t worst() const;

 private:
  struct Taken {
    std::uint64_t number;
    Tick from;
    Tick to;
  };
  struct Ranked {
    Tick lasted_ticks;
    std::int64_t at_ns;
  };

  // How many of the last hour's incidents were at least as bad.
  std::size_t Rank(Tick lasted_ticks, std::int64_t now_ns) DWELL_REQUIRES(mutex_);
  bool PlanFor(Asker asker, std::string_view trigger, bool is_worst, std::int64_t now_ns)
      DWELL_REQUIRES(mutex_);

  mutable Mutex mutex_;
  TokenBucket tokens_[3] DWELL_GUARDED_BY(mutex_) = {
      {kBurst, kTokenInterval}, {kBurst, kTokenInterval}, {kBurst, std::chrono::seconds(1)}};
  std::optional<Plan> plan_ DWELL_GUARDED_BY(mutex_);
  std::deque<Taken> taken_ DWELL_GUARDED_BY(mutex_);
  std::vector<Ranked> ranked_ DWELL_GUARDED_BY(mutex_);  // The worst first.
  std::uint64_t last_number_ DWELL_GUARDED_BY(mutex_) = 0;
  std::uint64_t last_extra_ DWELL_GUARDED_BY(mutex_) = 0;
  std::int64_t last_extra_ns_ DWELL_GUARDED_BY(mutex_) = 0;
  std::uint64_t worst_ DWELL_GUARDED_BY(mutex_) = 0;
  Tick worst_ticks_ DWELL_GUARDED_BY(mutex_) = 0;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_HISTORY_DUMP_PLANNER_H_
