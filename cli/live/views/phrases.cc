#include "cli/live/views/phrases.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "review/analyse/flows.h"
#include "review/analyse/resources.h"
#include "review/read/named.h"
#include "review/render/text_table.h"
#include "telemetry/format/quantity.h"

namespace dwell::live {
namespace {

std::string CountsText(format::Named<std::uint64_t> counts) {
  review::SortByName(counts);
  std::vector<std::string> parts;
  for (const auto& [name, count] : counts) {
    if (count > 0) parts.push_back(fmt::format("{} {}", name, format::CountText(count)));
  }
  return absl::StrJoin(parts, ", ");
}

}  // namespace

std::string AgeText(double us) {
  const long long s = std::llround(us / 1e6);
  if (s < 60) return fmt::format("{} s", s);
  if (s < 3600) return fmt::format("{} min {} s", s / 60, s % 60);
  if (s < 86400) return fmt::format("{} h {} min", s / 3600, s / 60 % 60);
  return fmt::format("{} d {} h", s / 86400, s / 3600 % 24);
}

std::string DaemonText(const format::StatsReply& stats) {
  return fmt::format("{}, pid {} on {}, up {}", stats.program, stats.pid, stats.host,
                     AgeText(stats.uptime_us));
}

std::map<int, std::string_view> OtherModes(const format::StatsReply& stats) {
  std::map<int, std::string_view> modes;
  for (const auto& [index, setting] : stats.settings.resources) {
    if (int resource = 0;
        setting.mode != stats.mode && absl::SimpleAtoi(std::string(index), &resource))
      modes[resource] = setting.mode;
  }
  return modes;
}

std::string ModeText(const format::StatsReply& stats) {
  std::string text = fmt::format("mode {}", stats.mode);
  bool profiling = stats.mode == "profile";
  for (const auto& [resource, mode] : OtherModes(stats)) {
    text += fmt::format(", resource {} {}", resource, mode);
    profiling |= mode == "profile";
  }
  if (stats.mode_ends_in_us) text += fmt::format(" ({} left)", AgeText(*stats.mode_ends_in_us));
  text += ", threshold " + format::DurationText(stats.settings.threshold_us);
  if (profiling)
    text += ", profile threshold " + format::DurationText(stats.settings.profile_threshold_us);
  return text;
}

std::string BucketSharesText(const format::LiveSeries& series) {
  std::set<std::pair<double, std::string_view>> largest_first;
  for (const auto& [name, bucket] : series.buckets) {
    if (bucket.count > 0) largest_first.emplace(-bucket.total_us, name);
  }
  std::vector<std::string> parts;
  parts.reserve(largest_first.size());
  for (const auto& [negated_us, name] : largest_first) {
    parts.push_back(
        fmt::format("{} {}", name, review::ShareText(-negated_us, series.cost.total_us)));
  }
  return absl::StrJoin(parts, "  ");
}

std::string PartSharesText(const format::FlowFigures& flow) {
  review::Flows table;
  table.Add(format::FlowSummaryRecord{.interval = flow});
  std::multimap<double, std::string, std::greater<>> largest_first;
  double all_us = 0;
  for (const auto& [label, times] : table.types.begin()->second.Parts()) {
    largest_first.emplace(times->total_us.value(), label);
    all_us += times->total_us.value();
  }
  std::vector<std::string> parts;
  for (const auto& [us, label] : largest_first) {
    if (us >= all_us / 200) parts.push_back(label + " " + review::ShareText(us, all_us));
  }
  return absl::StrJoin(parts, "  ");
}

std::string ResourceIn(const format::StatsReply& stats, std::int64_t resource) {
  review::Resources resources;
  for (const format::LiveSeries& each : stats.events) resources.Note(each);
  if (!resources.matter && resource == 0) return "";
  const auto series = std::ranges::find(stats.events, resource, &format::LiveSeries::resource);
  return review::ResourceText(resource, series != stats.events.end() ? series->resource_name : "");
}

std::string WaitText(const format::InFlight& event) {
  if (!event.why.empty()) return std::string(event.why);
  return event.bucket.empty() ? "" : "in " + std::string(event.bucket);
}

std::string VerdictCountsText(const format::StatsReply& stats) {
  return CountsText(stats.verdicts);
}

std::string LossesText(const format::StatsReply& stats) {
  using format::HealthCounter;
  format::Named<std::uint64_t> losses = stats.health.others;
  for (std::size_t i = 0; i < format::kHealthNames.size(); ++i) {
    const auto counter = static_cast<HealthCounter>(i);
    if (counter != HealthCounter::kSlowWritten && counter != HealthCounter::kProfileWritten)
      losses.emplace_back(format::kHealthNames[i], stats.health.counts[i]);
  }
  return CountsText(losses);
}

}  // namespace dwell::live
