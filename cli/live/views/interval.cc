#include "cli/live/views/interval.h"

#include <algorithm>
#include <map>
#include <utility>

#include "review/read/named.h"
#include "telemetry/format/bins.h"

namespace dwell::live {
namespace {

std::uint64_t Growth(std::uint64_t before, std::uint64_t after) {
  return after - std::min(before, after);
}

using CountsByMiddle = std::map<double, std::uint64_t>;

CountsByMiddle BinsOf(const format::Figures& figures) {
  CountsByMiddle counts;
  for (std::size_t i = 0; figures.bins && i < figures.bins->count.size(); ++i)
    counts[figures.bins->mid_us[i]] += figures.bins->count[i];
  return counts;
}

std::optional<format::Us> PercentileOfBins(const CountsByMiddle& bins, std::uint64_t total,
                                           double percent) {
  const std::uint64_t rank = format::PercentileRank(percent, total);
  std::uint64_t seen = 0;
  for (const auto& [mid_us, count] : bins) {
    if (count > 0 && (seen += count) >= rank) return mid_us;
  }
  return std::nullopt;
}

format::Figures Difference(const format::Figures& before, const format::Figures& after) {
  CountsByMiddle bins = BinsOf(after);
  for (const auto& [mid_us, count] : BinsOf(before)) bins[mid_us] = Growth(count, bins[mid_us]);
  const std::uint64_t count = Growth(before.count, after.count);
  return {.count = count,
          .total_us = std::max(after.total_us - before.total_us, 0.0),
          .p50_us = PercentileOfBins(bins, count, 50),
          .p99_us = PercentileOfBins(bins, count, 99),
          .max_us = PercentileOfBins(bins, count, 100)};
}

format::LiveSeries Difference(const format::LiveSeries& before, const format::LiveSeries& after) {
  format::LiveSeries series{{.count = Growth(before.count, after.count),
                             .slow = Growth(before.slow, after.slow),
                             .delay = Difference(before.delay, after.delay),
                             .cost = Difference(before.cost, after.cost)},
                            after.resource,
                            after.event,
                            after.setting};
  for (const auto& [name, bucket] : after.buckets) {
    series.buckets.emplace_back(
        name,
        Difference(review::ValueOf(before.buckets, name).value_or(format::Figures()), bucket));
  }
  return series;
}

}  // namespace

Interval IntervalBetween(const format::StatsReply& before, const format::StatsReply& after) {
  Interval interval{.length_us = after.uptime_us};
  std::map<std::pair<std::int64_t, std::string_view>, const format::LiveSeries*> earlier;
  if (before.run == after.run) {
    interval.length_us -= before.uptime_us;
    for (const format::LiveSeries& series : before.events)
      earlier[{series.resource, series.event}] = &series;
  }
  const format::LiveSeries none;
  for (const format::LiveSeries& series : after.events) {
    const auto found = earlier.find({series.resource, series.event});
    interval.events.push_back(Difference(found == earlier.end() ? none : *found->second, series));
  }
  return interval;
}

}  // namespace dwell::live
