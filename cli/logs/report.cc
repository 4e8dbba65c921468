#include "review/render/report.h"

#include <fmt/core.h>

#include <iostream>

#include "cli/logs/log_input.h"
#include "review/analyse/unfinished.h"
#include "review/render/text_table.h"
#include "telemetry/format/text.h"

namespace dwell::cli {
namespace {

constexpr std::size_t kIncidentsOnPage = 1000;

struct ReportCommand {
  void Define(CLI::App& app) {
    input.DefineLogs(app);
    input.DefineBinaries(app);
    app.add_flag("--json", json, "Write JSON in place of text");
    app.add_option("--html", html, "Also write a self-contained page")->type_name("FILE");
    app.add_option("--top", top, "How many incidents and processes to list")
        ->check(CLI::Range(0, 10'000))
        ->capture_default_str();
    const char* group = "Limits, which exit with 3 when they are passed";
    app.add_option("--max-slow", max_slow, "Slow events, with or without a record")
        ->check(NotNegative())
        ->group(group);
    AddDuration(app, "--max-p99", max_cost_p99, "The p99 cost of any event type")->group(group);
    AddDuration(app, "--max-delay-p99", max_delay_p99, "The p99 delay of any event type")
        ->group(group);
  }

  void Run() {
    review::Report report{.events_chosen = input.filter.ChoosesAmongEvents()};
    // One more than is listed shows whether there are more.
    review::Incidents incidents(std::max(top + 1, html.empty() ? 0 : kIncidentsOnPage));
    review::Unfinished unfinished;
    review::HeatMap heat;
    review::CodeTimes code;
    input.CheckOutput(html);
    report.read =
        html.empty()
            ? input.Read(report.overview, report.latencies, incidents, unfinished)
            : input.Read(report.overview, report.latencies, incidents, unfinished, heat, code);
    report.incidents = incidents.WorstFirst();
    // A filter on verdicts may have hidden the record that ended a stuck event.
    if (!report.events_chosen) report.unfinished = unfinished.OldestFirst();

    if (html != "-") (json ? review::RenderJson : review::RenderText)(report, top, std::cout);
    if (!html.empty()) {
      review::Symbolizer symbolizer(input.binaries);
      const review::Hotspots hotspots = review::Hotspots::From(code, symbolizer);
      WriteFile(html, [&](std::ostream& out) {
        review::RenderHtml(report, heat, hotspots, symbolizer, out);
      });
      for (const std::string& warning : symbolizer.warnings()) Warn(warning);
    }
    CheckLimits(report);
  }

  void CheckLimits(const review::Report& report) const {
    const std::uint64_t slow =
        report.events_chosen ? report.overview.slow_records : report.overview.slow_total();
    bool breached = slow > max_slow.value_or(slow);
    if (breached) Warn(fmt::format("--max-slow is {}, and there were {}", *max_slow, slow));
    breached |= ExceedsP99("--max-p99", max_cost_p99, &review::SeriesFigures::cost, report);
    breached |= ExceedsP99("--max-delay-p99", max_delay_p99, &review::SeriesFigures::delay, report);
    if (breached) throw Exit("", kLimitBreached);
  }

  static bool ExceedsP99(const char* flag, std::optional<std::chrono::nanoseconds> limit,
                         review::Histogram review::SeriesFigures::*figure,
                         const review::Report& report) {
    if (!limit) return false;
    const double limit_us = static_cast<double>(limit->count()) / 1e3;
    std::optional<double> highest_us;
    for (const auto& [key, figures] : report.latencies.series) {
      const std::optional<double> p99_us = (figures.*figure).PercentileUs(99);
      highest_us = std::max(highest_us, p99_us);
      if (p99_us <= limit_us) continue;
      Warn(fmt::format("{} is {}, and {} on resource {} has {}", flag, review::UsText(limit_us),
                       format::Printable(std::get<1>(key)), std::get<0>(key),
                       review::UsText(p99_us)));
    }
    if (!highest_us)
      throw Exit(fmt::format("{} cannot be checked: no summary in the logs has that figure", flag));
    return highest_us > limit_us;
  }

  LogInput input;
  bool json = false;
  std::string html;
  std::size_t top = 10;
  std::optional<std::uint64_t> max_slow;
  std::optional<std::chrono::nanoseconds> max_cost_p99;
  std::optional<std::chrono::nanoseconds> max_delay_p99;
};

}  // namespace

void AddReport(CLI::App& app) {
  AddCommand<ReportCommand>(app, "report", "What was slow, and why");
}

}  // namespace dwell::cli
