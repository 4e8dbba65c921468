#include <iostream>

#include "cli/logs/log_input.h"
#include "review/analyse/unfinished.h"
#include "review/render/hotspots_text.h"

namespace dwell::cli {
namespace {

struct HotspotsCommand {
  void Define(CLI::App& app) {
    input.DefineLogs(app);
    input.DefineBinaries(app);
    app.add_option("--top", top, "How many lines and functions to list")
        ->check(NotNegative())
        ->capture_default_str();
    CLI::Option* as_csv = app.add_flag("--csv", csv, "All of them, as CSV");
    CLI::Option* as_folded =
        app.add_flag("--folded", folded, "Folded stacks, for flame graph tools")->excludes(as_csv);
    app.add_flag("--annotate", annotate, "The hot lines within their source")
        ->excludes(as_csv, as_folded);
    app.add_option("--sources", sources, "A folder with the source, for --annotate")
        ->allow_extra_args(false)
        ->check(CLI::ExistingDirectory);
  }

  void Run() {
    review::CodeTimes times;
    review::Unfinished unfinished(input.filter);
    input.Read(times, unfinished);
    if (input.filter.verdicts.empty()) times.AddUnfinished(unfinished.OldestFirst());
    review::Symbolizer symbolizer(input.binaries);
    const review::Hotspots hotspots = review::Hotspots::From(times, symbolizer);
    for (const std::string& warning : symbolizer.warnings()) Warn(warning);
    if (hotspots.lines.empty()) Warn("the logs hold no record of an event");
    if (csv) return review::RenderHotspotCsv(hotspots, std::cout);
    if (folded) return review::RenderFoldedStacks(hotspots, std::cout);
    if (annotate) return review::RenderAnnotatedSource(hotspots, top, sources, std::cout);
    if (!hotspots.lines.empty()) review::RenderHotspotTable(hotspots, top, std::cout);
  }

  LogInput input;
  std::size_t top = 15;
  bool csv = false;
  bool folded = false;
  bool annotate = false;
  std::vector<std::string> sources;
};

}  // namespace

void AddHotspots(CLI::App& app) {
  AddCommand<HotspotsCommand>(app, "hotspots", "Time by source line and by function");
}

}  // namespace dwell::cli
