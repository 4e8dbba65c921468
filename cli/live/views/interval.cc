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
                            after.setting,
                            after.resource_name};
  for (const auto& [name, bucket] : after.buckets) {
    series.buckets.emplace_back(
        name,
        Difference(review::ValueOf(before.buckets, name).value_or(format::Figures()), bucket));
  }
  return series;
}

format::LiveFlow Difference(const format::LiveFlow& before, const format::LiveFlow& after) {
  format::LiveFlow flow{{.count = Growth(before.count, after.count),
                         .slow = Growth(before.slow, after.slow),
                         .total = Difference(before.total, after.total),
                         .tail = Difference(before.tail, after.tail)},
                        after.flow};
  for (const auto& [name, stage] : after.stages) {
    const format::StageFigures earlier =
        review::ValueOf(before.stages, name).value_or(format::StageFigures());
    flow.stages.push_back(
        {name, {Difference(earlier.delay, stage.delay), Difference(earlier.cost, stage.cost)}});
  }
  for (const auto& [name, wait] : after.waits)
    flow.waits.emplace_back(
        name, Difference(review::ValueOf(before.waits, name).value_or(format::Figures()), wait));
  return flow;
}

void AddFlowsAndKeys(const format::StatsReply& before, const format::StatsReply& after,
                     Interval& interval) {
  for (const format::LiveFlow& flow : after.flows) {
    const auto earlier = std::ranges::find(before.flows, flow.flow, &format::LiveFlow::flow);
    interval.flows.push_back(
        Difference(earlier != before.flows.end() ? *earlier : format::LiveFlow(), flow));
  }
  for (const format::KeyFigures& key : after.keys) {
    const auto found = std::ranges::find_if(before.keys, [&key](const format::KeyFigures& each) {
      return std::tie(each.key, each.name, each.of_flows) ==
             std::tie(key.key, key.name, key.of_flows);
    });
    if (key.name == format::kInNoBucket || (found == before.keys.end() && !before.keys.empty()))
      continue;
    const format::KeyFigures earlier = found != before.keys.end() ? *found : format::KeyFigures();
    if (key.count > earlier.count)
      interval.keys.push_back({key.key, key.name, key.of_flows, key.count - earlier.count,
                               Growth(earlier.slow, key.slow), 0,
                               Difference(earlier.time_us, key.time_us)});
  }
  std::ranges::stable_sort(interval.keys, std::greater(), [](const format::KeyFigures& key) {
    return key.time_us.total_us.value;
  });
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
  AddFlowsAndKeys(before.run == after.run ? before : format::StatsReply(), after, interval);
  return interval;
}

}  // namespace dwell::live
