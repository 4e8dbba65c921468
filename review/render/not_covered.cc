// What a report's first line says that it does not cover.

#include <fmt/core.h>

#include "absl/strings/str_join.h"
#include "review/render/report.h"
#include "review/render/text_table.h"

namespace dwell::review {
namespace {

// As flags, so that they can be typed again.
std::string FilterText(const Filter& filter) {
  std::vector<std::string> flags;
  const auto add = [&flags](const char* flag, const std::string& value) {
    if (!value.empty()) flags.push_back(fmt::format("{} {}", flag, value));
  };
  if (filter.since_us != INT64_MIN) add("--since", IsoTimeText(filter.since_us));
  if (filter.until_us != INT64_MAX) add("--until", IsoTimeText(filter.until_us));
  add("--host", absl::StrJoin(filter.hosts, ","));
  add("--run", absl::StrJoin(filter.runs, ","));
  add("--resource", absl::StrJoin(filter.resources, ","));
  add("--resource", absl::StrJoin(filter.resource_names, ","));
  add("--flow", absl::StrJoin(filter.flows, ","));
  add("--event", absl::StrJoin(filter.events, ","));
  add("--verdict",
      absl::StrJoin(filter.verdicts, ",", [](std::string* out, format::Verdict verdict) {
        out->append(format::NameOf(verdict));
      }));
  for (const auto& [key, value] : filter.tags) add("--tag", fmt::format("{}={}", key, value));
  return absl::StrJoin(flags, " ");
}

std::string MissingText(const Coverage::Missing& missing) {
  std::vector<std::string> parts;
  if (missing.slow_events > 0)
    parts.push_back("the records of " + Plural(missing.slow_events, "slow event"));
  if (missing.events > 0) parts.push_back("the summaries of " + Plural(missing.events, "event"));
  if (parts.empty()) parts.push_back("the start of " + Plural(missing.starts, "run"));
  return absl::StrJoin(parts, " and ") + ", in files that rotated away or were not given";
}

}  // namespace

std::vector<std::string> NotCovered(const Report& report) {
  using format::HealthCounter;
  const Overview& overview = report.overview;
  std::vector<std::string> gaps;
  if (const std::string flags = FilterText(report.filter);
      !flags.empty() && !report.filter.is_implied)
    gaps.push_back("all that is outside the filter " + flags);
  if (report.missing.any()) gaps.push_back(MissingText(report.missing));
  if (report.read.files_cut > 0)
    gaps.push_back("the end of " + Plural(report.read.files_cut, "file"));
  if (report.read.skipped_lines > 0)
    gaps.push_back(Plural(report.read.skipped_lines, "skipped line"));

  for (const auto& [counter, what] :
       {std::pair(HealthCounter::kUnrecorded, "unrecorded, past the cap on memory or threads"),
        {HealthCounter::kTooDeep, "past the cap on nesting"},
        {HealthCounter::kAbandoned, "that ended out of order or on another thread"}}) {
    if (const std::uint64_t count = overview.Total(counter))
      gaps.push_back(fmt::format("{} {}", Plural(count, "event"), what));
  }
  if (const std::uint64_t count = report.flows.Total(&FlowFigures::unended))
    gaps.push_back(Plural(count, "flow") + " that got no End");
  if (const double us = overview.unmeasured_us.value(); us > 0)
    gaps.push_back(UsText(us) + " of unmeasured time, which may have been idle or stalled");
  if (const std::size_t count = overview.processes.unmeasured.size())
    gaps.push_back(fmt::format("{} unmeasured {}", count, count == 1 ? "process" : "processes"));
  if (overview.is_from_outside)
    gaps.emplace_back("time that requests spend outside the daemon, such as in the network");
  return gaps;
}

}  // namespace dwell::review
