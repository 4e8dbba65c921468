#include <filesystem>
#include <iostream>

#include "absl/strings/ascii.h"
#include "cli/logs/log_input.h"
#include "review/analyse/lookup.h"
#include "review/read/line_parser.h"
#include "review/render/event_text.h"
#include "review/render/flow_text.h"

namespace dwell::cli {
namespace {

struct ShowCommand {
  void Define(CLI::App& app) {
    input.DefineLogs(app);
    input.DefineBinaries(app);
    input.DefineId(app, lookup, "Without it, the costliest event");
    app.add_option("--trace", lookup.trace_id,
                   "The slowest flow with this trace id, and the others of that trace")
        ->type_name("ID")
        ->transform([](const std::string& id) { return absl::AsciiStrToLower(id); });
  }

  // They take a second reading, of all the logs. A pipe cannot give one.
  review::FlowLinks LinksOf(const format::SlowFlowRecord& flow) const {
    review::FlowLinks links = review::FlowLinks::Of(flow);
    review::ReadOptions again{.threads = input.options.threads};
    std::ranges::copy_if(
        input.options.paths, std::back_inserter(again.paths), [](const std::string& path) {
          return std::filesystem::is_regular_file(path) || std::filesystem::is_directory(path);
        });
    if (!again.paths.empty()) review::Analyse(again, {}, links).IgnoreError();
    return links;
  }

  void Run() {
    input.options.detail = review::Detail::kOfEvents;
    review::Resources resources;
    input.Read(lookup, resources);
    review::LineParser parser(input.options.detail);
    const std::optional<review::Record> event = parser.ParseKept(lookup.json);
    if (!event)
      throw Exit(lookup.seq || !lookup.trace_id.empty()
                     ? "no record in the logs has that id"
                     : "the logs hold no record of an event, or none within the filters");
    WarnOfOtherMatches(lookup);
    if (const auto* flow = review::GetIf<format::SlowFlowRecord>(*event))
      return review::RenderFlow(*flow, LinksOf(*flow), std::cout);
    review::Symbolizer symbolizer(input.binaries);
    review::RenderEvent(*event, resources, symbolizer, std::cout);
    for (const std::string& warning : symbolizer.warnings()) Warn(warning);
  }

  LogInput input;
  review::Lookup lookup;
};

}  // namespace

void AddShow(CLI::App& app) { AddCommand<ShowCommand>(app, "show", "One event or flow in full"); }

}  // namespace dwell::cli
