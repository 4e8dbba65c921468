// The figures of each event type on each resource, merged over threads, runs and hosts.

#ifndef DWELL_REVIEW_ANALYSE_LATENCIES_H_
#define DWELL_REVIEW_ANALYSE_LATENCIES_H_

#include <cstdint>

#include "review/analyse/sums.h"

namespace dwell::review {

// Means over the events that have a record.
struct RecordedEvents {
  RecordedEvents& operator+=(const format::ProfileRecord& event);
  RecordedEvents& operator+=(const RecordedEvents& other);

  std::uint64_t count = 0;
  ByName<Mean> counters;
  ByName<Mean> metrics;
};

struct SeriesFigures {
  SeriesFigures& operator+=(const SeriesFigures& other);

  // The time in no bucket: nested events and the rest.
  double UnbucketedUs() const;

  std::string resource_name;

  // From summaries, and so of all events.
  std::uint64_t count = 0;
  std::uint64_t slow = 0;
  Histogram delay;
  Histogram cost;
  ByName<Histogram> buckets;  // Without percentiles.
  ByName<Histogram> spans;
  ByName<ExactSum> counts;

  RecordedEvents slow_records;
  RecordedEvents profile_records;
  ByName<Mean> typical_metrics;  // As the slow records state them.
};

struct Latencies {
  void Add(const format::SummaryRecord& summary);
  void Add(const format::SlowRecord& event);
  void Add(const format::ProfileRecord& event);
  void Merge(const Latencies& other) { series += other.series; }

  Table<SeriesKey, SeriesFigures> series;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_LATENCIES_H_
