#include "review/render/report.h"

#include <fmt/core.h>

#include <filesystem>
#include <iostream>

#include "cli/logs/limits.h"
#include "cli/logs/log_input.h"
#include "review/analyse/unfinished.h"
#include "review/render/page/report_html.h"
#include "review/render/text_table.h"
#include "telemetry/format/text.h"

namespace dwell::cli {
namespace {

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
    command = &app;
  }

  static void CheckGroups(const review::Groups& groups) {
    if (!groups.Keys(false, 1).empty() || !groups.Keys(true, 1).empty() || !groups.Tags().empty())
      return;
    std::string known;
    for (const auto& [name, unused] : groups.others())
      known += (known.empty() ? "; there are " : ", ") + format::Quoted(name);
    Warn("no key, and no tag of a slow record, is called " + format::Quoted(groups.key()) + known);
  }

  // So that the page's commands run from any folder, and at any later time.
  review::PageSource Source() const {
    const auto absolute = [](const std::string& path) {
      std::error_code error;
      const bool lasts = std::filesystem::is_directory(path, error) ||
                         std::filesystem::is_regular_file(path, error);
      return lasts && !path.starts_with("/dev/fd/") && path != "/dev/stdin"
                 ? std::filesystem::absolute(path, error).string()
                 : "-";
    };
    review::PageSource source;
    for (const std::string& path : input.options.paths) source.logs.push_back(absolute(path));
    for (const std::string& path : input.binaries) source.binaries.push_back(absolute(path));
    for (const CLI::Option* option : command->get_options()) {
      if (option->get_group() != "Filters") continue;
      const std::string flag = option->get_name();
      for (const std::string& value : option->results()) {
        source.filters.emplace_back(flag,
                                    flag == "--since"   ? review::IsoTimeText(input.filter.since_us)
                                    : flag == "--until" ? review::IsoTimeText(input.filter.until_us)
                                                        : value);
      }
    }
    return source;
  }

  void Run() {
    review::PageTables page;
    input.CheckOutput(html);
    // One more than is listed shows whether there are more.
    const review::Report report = review::Report::Of(
        input.filter, std::max(top + 1, html.empty() ? 0 : review::kIncidentsOnPage),
        [&](auto&... tables) {
          return html.empty() ? input.Read(tables...) : input.Read(tables..., page);
        },
        by);
    if (!by.empty()) CheckGroups(report.groups);

    // The page comes first, since `| head` may end this process during the text.
    if (!html.empty()) {
      review::Symbolizer symbolizer(input.binaries);
      WriteFile(html, [&](std::ostream& out) {
        review::RenderHtml(report, page, Source(), symbolizer, out);
      });
      for (const std::string& warning : symbolizer.warnings()) Warn(warning);
    }
    if (html != "-") (json ? review::RenderJson : review::RenderText)(report, top, std::cout);
    limits.Check(report);
  }

  const CLI::App* command = nullptr;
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
