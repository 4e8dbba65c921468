#include <algorithm>
#include <iostream>

#include "cli/logs/log_input.h"
#include "review/render/diff_text.h"
#include "telemetry/format/text.h"

namespace dwell::cli {
namespace {

struct DiffCommand {
  void Define(CLI::App& app) {
    app.add_option("before", paths[0], "A log, or a folder of logs")->required();
    app.add_option("after", paths[1], "Another")->required();
    app.add_option("--before-run", runs[0], "Only this run of the first, where one log holds both");
    app.add_option("--after-run", runs[1], "Only this run of the second");
    input.DefineFilters(app);
  }

  void Run() {
    if (input.filter.ChoosesAmongEvents())
      throw Exit("diff compares summaries, which have no verdicts or tags", kBadUsage);
    review::Latencies sides[2];
    review::Flows flows[2];
    review::Resources resources;
    for (const int side : {0, 1}) {
      LogInput one = input;
      one.options.paths = {paths[side]};
      if (!runs[side].empty()) one.filter.runs = {runs[side]};
      one.Read(sides[side], flows[side], resources);
      const auto& series = sides[side].series;
      if (flows[side].Total(&review::FlowFigures::count) == 0 &&
          std::none_of(series.begin(), series.end(),
                       [](const auto& entry) { return entry.second.count > 0; })) {
        throw Exit(format::Printable(paths[side]) +
                   " holds no summary to compare; a daemon writes one each minute and at Stop");
      }
    }
    review::RenderDiff(sides, flows, resources, std::cout);
  }

  LogInput input;
  std::string paths[2];
  std::string runs[2];
};

}  // namespace

void AddDiff(CLI::App& app) { AddCommand<DiffCommand>(app, "diff", "Two runs side by side"); }

}  // namespace dwell::cli
