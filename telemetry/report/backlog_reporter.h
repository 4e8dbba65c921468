// Under `dwell run`, writes a record for each run of turns in which a loop did not catch up. One
// that goes on is also told of after a second, and again each time its length doubles.

#ifndef DWELL_TELEMETRY_REPORT_BACKLOG_REPORTER_H_
#define DWELL_TELEMETRY_REPORT_BACKLOG_REPORTER_H_

#include <map>

#include "telemetry/diagnose/backlog.h"
#include "telemetry/report/rate_limiter.h"
#include "telemetry/report/report_context.h"

namespace dwell::internal {

class BacklogReporter {
 public:
  explicit BacklogReporter(ReportContext& context);

  // Returns whether a backlog is still going on.
  bool Round();

  // Ends those of a process that has ended, or with null all.
  void Finish(const WatchedProcess* process);

 private:
  struct Mark {
    Tick at = kNoTick;
    std::uint64_t seq = 0;
  };

  struct Backlog {
    std::shared_ptr<WatchedProcess> process;
    int tid = 0;
    std::uint64_t first_seq = 0;
    SeriesId id{};
    Tick begin = kNoTick;
    Tick end = kNoTick;
    Turns turns;
    Turns usual;
    std::optional<double> usual_per_second;
    Tick told_ticks = 0;
  };

  struct Thread {
    // The rate of turns is measured from the older of these.
    Mark older;
    Mark newer;
    Tick seen_end = kNoTick;
    std::optional<Backlog> backlog;
  };

  void Follow(std::size_t index, const ThreadSlot& slot, Thread& thread, Tick now);
  bool IsReal(std::size_t index, const Backlog& backlog) const;
  void End(std::size_t index, Thread& thread);
  void Write(std::size_t index, Backlog& backlog, bool ended);

  ReportContext& context_;
  TokenBucket tokens_;
  std::uint64_t suppressed_ = 0;
  std::map<std::size_t, Thread> threads_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_BACKLOG_REPORTER_H_
