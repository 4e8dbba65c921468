#include "cli/logs/limits.h"

#include <fmt/core.h>

#include "cli/logs/log_input.h"
#include "review/render/report.h"
#include "review/render/text_table.h"
#include "telemetry/format/text.h"

namespace dwell::cli {
namespace {

using format::HealthCounter;
using review::Plural;

// Empty if nothing. Lines that hold no JSON are the daemon's own, on a stream that it shares.
std::string LossToAll(const review::Report& report) {
  const review::Overview& overview = report.overview;
  if (report.read.files_cut > 0) return "a file could not be read to its end";
  if (report.read.damaged_lines > 0)
    return Plural(report.read.damaged_lines, "record") + " could not be read";
  if (!report.missing.is_counted) return "the start of a run has rotated away, or was not given";
  if (overview.Total(HealthCounter::kTooDeep) > 0)
    return "some events were nested too deeply to be measured";
  if (overview.events == 0 && !overview.processes.unmeasured.empty())
    return "no process was measured";
  return "";
}

std::string LossToCount(const review::Report& report, std::uint64_t room) {
  const review::Overview& overview = report.overview;
  const bool is_filtered = report.events_chosen() || report.filter.ChoosesTimes();
  const std::uint64_t unseen =
      (report.events_chosen() ? overview.suppressed + overview.dropped : 0) +
      (is_filtered ? report.missing.slow_events : 0);
  if (unseen > room)
    return Plural(unseen, "slow event") + " with no record here may be within the filters";
  if (report.missing.any() && !is_filtered)
    return "part of the log has rotated away, or was not given";
  return "";
}

std::string LossToPercentiles(const review::Report& report) {
  if (report.missing.events > 0)
    return "the summaries of " + Plural(report.missing.events, "event") + " are missing";
  if (const std::uint64_t count = report.overview.Total(HealthCounter::kUnrecorded))
    return Plural(count, "event") + " went unrecorded";
  return "";
}

using Named = std::vector<std::pair<std::string, const review::Histogram*>>;

Named OfEvents(const review::Report& report, review::Histogram review::SeriesFigures::*figure) {
  Named all;
  for (const auto& [key, figures] : report.latencies.series)
    all.emplace_back(review::OnResource(std::get<1>(key), report.resources.matter, std::get<0>(key),
                                        figures.resource_name),
                     &(figures.*figure));
  return all;
}

Named OfFlows(const review::Report& report) {
  Named all;
  for (const auto& [type, figures] : report.flows.types)
    all.emplace_back("the flow " + type, &figures.total);
  return all;
}

// Empty if no summary has the figure.
std::optional<bool> ExceedsP99(const char* flag, std::chrono::nanoseconds limit, const Named& all) {
  const double limit_us = static_cast<double>(limit.count()) / 1e3;
  std::optional<double> highest_us;
  for (const auto& [name, times] : all) {
    const std::optional<double> p99_us = times->PercentileUs(99);
    highest_us = std::max(highest_us, p99_us);
    if (p99_us <= limit_us) continue;
    Warn(fmt::format("{} is {}, and {} has {}", flag, review::UsText(limit_us),
                     format::Printable(name), review::UsText(p99_us)));
  }
  return highest_us ? std::optional(highest_us > limit_us) : std::nullopt;
}

}  // namespace

void Limits::Define(CLI::App& app) {
  const char* group = "Limits, which exit with 3 when they are passed";
  app.add_option("--max-slow", max_slow_, "Slow events, or slow flows, with or without a record")
      ->check(NotNegative())
      ->group(group);
  AddDuration(app, "--max-p99", max_cost_p99_, "The p99 cost of any event type")->group(group);
  AddDuration(app, "--max-delay-p99", max_delay_p99_, "The p99 delay of any event type")
      ->group(group);
  AddDuration(app, "--max-flow-p99", max_flow_p99_, "The p99 total of any flow type")->group(group);
}

void Limits::Check(const review::Report& report) const {
  if (!max_slow_ && !max_cost_p99_ && !max_delay_p99_ && !max_flow_p99_) return;
  bool breached = false;
  std::string unchecked;
  const auto note_loss = [&](const char* flag, const std::string& own_loss) {
    const std::string loss = own_loss.empty() ? LossToAll(report) : own_loss;
    if (!loss.empty() && unchecked.empty())
      unchecked = fmt::format("{} cannot be checked: {}", flag, loss);
  };

  const auto hang = std::ranges::find_if(report.unfinished, &review::Incident::is_hang);
  if (hang != report.unfinished.end()) {
    Warn(fmt::format("no limit holds, since {} {} {}", format::Printable(hang->head->event),
                     format::Printable(hang->head->IdText()), review::FateText(*hang->fate)));
    breached = true;
  }
  if (max_slow_) {
    const std::uint64_t slow = report.slow_events();
    if (slow > *max_slow_)
      Warn(fmt::format("--max-slow is {}, and there were {}", *max_slow_, slow));
    if (report.slow_flows() > *max_slow_)
      Warn(fmt::format("--max-slow is {}, and there were {}", *max_slow_,
                       Plural(report.slow_flows(), "slow flow")));
    breached |= std::max(slow, report.slow_flows()) > *max_slow_;
    note_loss("--max-slow", LossToCount(report, *max_slow_ - std::min(slow, *max_slow_)));
  }
  for (const auto& [flag, limit, figure] :
       {std::tuple("--max-p99", max_cost_p99_, OfEvents(report, &review::SeriesFigures::cost)),
        {"--max-delay-p99", max_delay_p99_, OfEvents(report, &review::SeriesFigures::delay)},
        {"--max-flow-p99", max_flow_p99_, OfFlows(report)}}) {
    if (!limit) continue;
    const std::optional<bool> exceeds = ExceedsP99(flag, *limit, figure);
    breached |= exceeds.value_or(false);
    note_loss(flag, exceeds ? LossToPercentiles(report) : "no summary in the logs has that figure");
  }
  if (breached || !unchecked.empty()) throw Exit(unchecked, breached ? kLimitBreached : kFailure);
}

}  // namespace dwell::cli
