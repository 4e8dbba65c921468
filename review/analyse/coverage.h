// What the logs show to be missing from themselves.
//
// A summary counts all events since its run's start, and every slow one has a record or is in a
// loss line. So whatever those don't add up to was in a file that rotated away, or was not given.

#ifndef DWELL_REVIEW_ANALYSE_COVERAGE_H_
#define DWELL_REVIEW_ANALYSE_COVERAGE_H_

#include "review/analyse/sums.h"

namespace dwell::review {

class Coverage {
 public:
  struct Missing {
    bool any() const { return slow_events > 0 || events > 0 || starts > 0; }

    std::uint64_t slow_events = 0;  // With no record, and in no loss line.
    std::uint64_t events = 0;       // In no summary's interval.
    std::uint64_t starts = 0;       // Runs that began in a file that is not there.
    bool is_counted = true;         // False if such a run has no summary to say how much that held.
  };

  void Note(const format::SlowRecord& event);
  void Note(const format::LossRecord& loss);
  void Note(const format::SummaryRecord& summary);
  void Note(const format::HeaderRecord& header);
  void Merge(const Coverage& other) { runs_ += other.runs_; }

  // A run's start doesn't matter if it lies before `since_us`.
  Missing MissingSince(std::int64_t since_us) const;

 private:
  struct Series {
    Series& operator+=(const Series& other);

    std::uint64_t lifetime_count = 0;
    std::uint64_t lifetime_slow = 0;
    std::uint64_t in_intervals = 0;
  };

  struct Run {
    Run& operator+=(const Run& other);

    bool has_start = false;
    std::int64_t continues_at_us = INT64_MAX;
    std::uint64_t slow_accounted = 0;
    Table<SeriesKey, Series> series;
  };

  ByName<Run> runs_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_COVERAGE_H_
