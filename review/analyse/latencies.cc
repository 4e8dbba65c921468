#include "review/analyse/latencies.h"

namespace dwell::review {

RecordedEvents& RecordedEvents::operator+=(const format::ProfileRecord& event) {
  ++count;
  counters += event.counters;
  metrics += event.metrics;
  return *this;
}

RecordedEvents& RecordedEvents::operator+=(const RecordedEvents& other) {
  count += other.count;
  counters += other.counters;
  metrics += other.metrics;
  return *this;
}

SeriesFigures& SeriesFigures::operator+=(const SeriesFigures& other) {
  count += other.count;
  slow += other.slow;
  resource_name = std::max(resource_name, other.resource_name);
  delay += other.delay;
  cost += other.cost;
  buckets += other.buckets;
  spans += other.spans;
  counts += other.counts;
  slow_records += other.slow_records;
  profile_records += other.profile_records;
  typical_metrics += other.typical_metrics;
  return *this;
}

double SeriesFigures::UnbucketedUs() const {
  double rest_us = cost.total_us.value();
  for (const auto& [name, bucket] : buckets) rest_us -= bucket.total_us.value();
  return std::max(rest_us, 0.0);
}

void Latencies::Add(const format::SummaryRecord& summary) {
  SeriesFigures& figures = series.At(SeriesOf(summary));
  if (summary.resource_name > figures.resource_name) figures.resource_name = summary.resource_name;
  figures.count += summary.interval.count;
  figures.slow += summary.interval.slow;
  figures.delay += summary.interval.delay;
  figures.cost += summary.interval.cost;
  figures.buckets += summary.interval.buckets;
  figures.spans += summary.interval.spans;
  figures.counts += summary.interval.counts;
}

// The counters of an event that was only late are mostly those of its window, so it is left out.
void Latencies::Add(const format::SlowRecord& event) {
  if (event.verdict == format::Verdict::kQueued) return;
  SeriesFigures& figures = series.At(SeriesOf(event));
  figures.slow_records += event;
  figures.typical_metrics += event.typical.metrics;
}

void Latencies::Add(const format::ProfileRecord& event) {
  if (event.verdict != format::Verdict::kQueued)
    series.At(SeriesOf(event)).profile_records += event;
}

}  // namespace dwell::review
