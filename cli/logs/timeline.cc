#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "cli/logs/log_input.h"
#include "review/render/chrome_trace.h"
#include "telemetry/format/text.h"

namespace dwell::cli {
namespace {

struct TimelineCommand {
  void Define(CLI::App& app) {
    input.DefineLogs(app);
    app.add_option("-o,--output", output, "The trace to write; - for stdout")
        ->required()
        ->type_name("FILE");
    app.add_flag("--per-resource", per_resource,
                 "One file for each resource: trace.json gives trace.0.json and so on");
    app.add_option("--max-events", max_events, "Past this many, keep the longest")
        ->check(NotNegative())
        ->capture_default_str();
  }

  void Run() {
    if (per_resource && output == "-") throw Exit("--per-resource needs a file name", kBadUsage);
    input.CheckOutput(output);
    input.options.detail = review::Detail::kOfEvents;
    review::Tracks tracks(max_events);
    review::Overview overview;
    input.Read(tracks, overview);
    if (tracks.truncated)
      Warn(fmt::format("kept the {} longest events; narrow the time range or raise --max-events",
                       max_events));

    std::set<std::optional<std::int64_t>> resources;
    for (const auto& [id, event] : tracks.events) resources.insert(event.resource);
    for (const auto& [name, run] : tracks.runs) {
      for (const auto& [key, rates] : run.throughput) resources.insert(std::get<0>(key));
    }
    resources.erase(-1);  // Of a stage that has no record of its own.
    if (!per_resource || resources.empty()) resources = {std::nullopt};
    for (const std::optional<std::int64_t> resource : resources) {
      std::filesystem::path path = output;
      if (resource) path.replace_extension(std::to_string(*resource) + path.extension().string());
      input.CheckOutput(path);
      WriteFile(path, [&](std::ostream& out) {
        review::RenderChromeTrace(tracks, overview, resource, out);
      });
      if (path != "-")
        Warn(fmt::format("wrote {}; open it in Perfetto", format::Printable(path.string())));
    }
  }

  LogInput input;
  std::string output;
  bool per_resource = false;
  std::size_t max_events = 200'000;
};

}  // namespace

void AddTimeline(CLI::App& app) {
  AddCommand<TimelineCommand>(app, "timeline", "Chrome trace JSON for Perfetto");
}

}  // namespace dwell::cli
