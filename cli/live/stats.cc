#include <iostream>

#include "cli/live/client/requests.h"
#include "cli/live/daemon_options.h"
#include "cli/live/views/stats_text.h"

namespace dwell::cli {
namespace {

struct StatsCommand {
  void Define(CLI::App& app) {
    CLI::Option* json_flag = app.add_flag("--json", json, "As JSON");
    CLI::Option* window_flag = app.add_flag(
        "--window", query.window, "Since profile mode was last entered, not since the start");
    app.add_flag("--prometheus", prometheus, "In Prometheus's text format")
        ->excludes(json_flag)
        ->excludes(window_flag);
    app.add_flag("--keys", all_keys,
                 "Every key that the daemon lists. Prometheus's text has none without it");
    AddEndpoint(app, daemon);
  }

  void Run() const {
    if (json) {
      std::cout << Require(live::FetchStatsJson(daemon, query));
    } else if (prometheus) {
      std::cout << Require(live::FetchMetrics(daemon, std::nullopt, all_keys)).text;
    } else {
      live::RenderStats(Require(live::FetchStats(daemon, query)), std::cout, all_keys);
    }
  }

  live::Endpoint daemon;
  live::StatsQuery query;
  bool json = false;
  bool prometheus = false;
  bool all_keys = false;
};

}  // namespace

void AddStats(CLI::App& app) {
  AddCommand<StatsCommand>(app, "stats", "A running daemon's statistics and slow events");
}

}  // namespace dwell::cli
