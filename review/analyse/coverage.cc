#include "review/analyse/coverage.h"

namespace dwell::review {

Coverage::Series& Coverage::Series::operator+=(const Series& other) {
  lifetime_count = std::max(lifetime_count, other.lifetime_count);
  lifetime_slow = std::max(lifetime_slow, other.lifetime_slow);
  in_intervals += other.in_intervals;
  return *this;
}

Coverage::Run& Coverage::Run::operator+=(const Run& other) {
  has_start |= other.has_start;
  continues_at_us = std::min(continues_at_us, other.continues_at_us);
  slow_accounted += other.slow_accounted;
  series += other.series;
  return *this;
}

void Coverage::Note(const format::SlowRecord& event) { ++runs_.At(event.run).slow_accounted; }

void Coverage::Note(const format::LossRecord& loss) {
  runs_.At(loss.run).slow_accounted += loss.suppressed + loss.dropped;
}

void Coverage::Note(const format::SummaryRecord& summary) {
  runs_.At(summary.run).series.At(SeriesOf(summary)) +=
      {summary.lifetime.count, summary.lifetime.slow, summary.interval.count};
}

void Coverage::Note(const format::HeaderRecord& header) {
  runs_.At(header.run) +=
      header.continues == true ? Run{.continues_at_us = header.time.us} : Run{.has_start = true};
}

Coverage::Missing Coverage::MissingSince(std::int64_t since_us) const {
  Missing missing;
  for (const auto& [id, run] : runs_) {
    const bool lacks_start = !run.has_start && run.continues_at_us != INT64_MAX;
    if (lacks_start && run.continues_at_us <= since_us) continue;
    std::uint64_t slow = 0;
    for (const auto& [key, series] : run.series) {
      slow += series.lifetime_slow;
      missing.events +=
          series.lifetime_count - std::min(series.in_intervals, series.lifetime_count);
    }
    missing.slow_events += slow - std::min(run.slow_accounted, slow);
    missing.starts += lacks_start ? 1 : 0;
    missing.is_counted &= !lacks_start || !run.series.empty();
  }
  return missing;
}

}  // namespace dwell::review
