#include "review/render/report.h"
#include "telemetry/format/text.h"

#include <fmt/core.h>

#include <iostream>

#include "cli/logs/limits.h"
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
    app.add_option("--by", by,
                   "Also give the statistics of this key, and the slow records by this tag")
        ->type_name("KEY");
    limits.Define(app);
  }

  static void CheckGroups(const review::Groups& groups) {
    if (!groups.Keys(false, 1).empty() || !groups.Keys(true, 1).empty() || !groups.Tags().empty())
      return;
    std::string known;
    for (const auto& [name, unused] : groups.others())
      known += (known.empty() ? "; there are " : ", ") + format::Quoted(name);
    Warn("no key, and no tag of a slow record, is called " + format::Quoted(groups.key()) + known);
  }

  void Run() {
    review::HeatMap heat;
    review::CodeTimes code;
    input.CheckOutput(html);
    // One more than is listed shows whether there are more.
    const review::Report report = review::Report::Of(
        input.filter, std::max(top + 1, html.empty() ? 0 : kIncidentsOnPage),
        [&](auto&... tables) {
          return html.empty() ? input.Read(tables...) : input.Read(tables..., heat, code);
        },
        by);
    if (!by.empty()) CheckGroups(report.groups);

    if (html != "-") (json ? review::RenderJson : review::RenderText)(report, top, std::cout);
    if (!html.empty()) {
      if (input.filter.verdicts.empty()) code.AddUnfinished(report.unfinished);
      review::Symbolizer symbolizer(input.binaries);
      const review::Hotspots hotspots = review::Hotspots::From(code, symbolizer);
      WriteFile(html, [&](std::ostream& out) {
        review::RenderHtml(report, heat, hotspots, symbolizer, out);
      });
      for (const std::string& warning : symbolizer.warnings()) Warn(warning);
    }
    limits.Check(report);
  }

  LogInput input;
  bool json = false;
  std::string html;
  std::string by;
  std::size_t top = 10;
  Limits limits;
};

}  // namespace

void AddReport(CLI::App& app) {
  AddCommand<ReportCommand>(app, "report", "What was slow, and why");
}

}  // namespace dwell::cli
