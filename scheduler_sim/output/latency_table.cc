#include <fmt/core.h>

#include <set>

#include "scheduler_sim/output/output.h"
#include "telemetry/format/quantity.h"

namespace dwell::sim {
namespace {

std::string Percentiles(const Distribution& values) {
  std::string text;
  for (const std::optional<double>& us :
       {values.PercentileUs(50), values.PercentileUs(99), values.max_us}) {
    text += fmt::format("{:>9}", us ? format::DurationText(*us) : "-");
  }
  return text;
}

std::string TableRow(std::string_view name, std::string_view count, std::string_view slow,
                     std::string_view delay, std::string_view cost) {
  return fmt::format("{:<18} {:>14} {:>9} {:>27}  {:>27}\n", name, count, slow, delay, cost);
}

std::string PartRow(std::string_view name, const Distribution& values) {
  return TableRow(fmt::format("    {}", name), format::CountText(values.count), "", "",
                  Percentiles(values));
}

// Buckets come in the order in which the handler reaches them.
std::string EventRows(EventKind kind, const EventStats& stats) {
  std::string text =
      TableRow("  " + stats.event, format::CountText(stats.count), format::CountText(stats.slow),
               Percentiles(stats.delay), Percentiles(stats.cost));
  for (const SiteName& site : kSites) {
    const auto bucket = stats.buckets.find(std::string(site.bucket));
    if (site.event == kind && bucket != stats.buckets.end() && bucket->second.count > 0) {
      text += PartRow(site.bucket, bucket->second);
    }
  }
  for (const auto& [name, span] : stats.spans) text += PartRow(name + " (span)", span);
  return text;
}

}  // namespace

std::string LatencyTable(const Snapshot& snapshot) {
  std::set<int> resources;
  for (const EventStats& stats : snapshot.events) resources.insert(stats.resource);
  if (resources.empty()) return "dwell recorded no events.\n";

  const auto heading = [](std::string_view what) {
    return fmt::format("{:>9}{:>9}{:>9}", fmt::format("{} p50", what), "p99", "max");
  };
  std::string text;
  for (const int resource : resources) {
    if (!text.empty()) text += '\n';
    text += TableRow(resources == std::set{0} ? "event" : fmt::format("resource {}", resource),
                     "count", "slow", heading("delay"), heading("cost"));
    for (std::size_t kind = 0; kind < kEventNames.size(); ++kind) {
      for (const EventStats& stats : snapshot.events) {
        if (stats.resource != resource || stats.event != kEventNames[kind]) continue;
        text += EventRows(static_cast<EventKind>(kind), stats);
      }
    }
  }
  return text;
}

}  // namespace dwell::sim
