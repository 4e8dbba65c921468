#include <filesystem>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "cli/logs/log_input.h"
#include "review/analyse/lookup.h"
#include "review/read/line_parser.h"
#include "review/render/event_text.h"
#include "review/render/flow_text.h"
#include "telemetry/format/text.h"

namespace dwell::cli {
namespace {

struct ShowCommand {
  void Define(CLI::App& app) {
    input.DefineLogs(app);
    input.DefineBinaries(app);
    app.add_option_function<std::string>(
        "--id", [this](const std::string& id) { Choose(id); },
        "RUN:THREAD:NUMBER or RUN:flow:NUMBER from a report, or just an event's number. Without "
        "it, the costliest event");
    app.add_option("--trace", lookup.trace_id,
                   "The slowest flow with this trace id, and the others of that trace")
        ->type_name("ID")
        ->transform([](const std::string& id) { return absl::AsciiStrToLower(id); });
  }

  void Choose(const std::string& id) {
    const std::vector<std::string> parts =
        absl::StrSplit(id.substr(id.starts_with('#') ? 1 : 0), ':');
    const bool is_flow = parts.size() == 3 && absl::EqualsIgnoreCase(parts[1], "flow");
    if (is_flow) lookup.thread_index = review::kOfFlow;
    if (!absl::SimpleAtoi(parts.back(), &lookup.seq.emplace()) ||
        (parts.size() != 1 && !is_flow &&
         (parts.size() != 3 || !absl::SimpleAtoi(parts[1], &lookup.thread_index.emplace())))) {
      throw CLI::ValidationError("--id",
                                 format::Quoted(id) + " is not like 9f3c51d2:2:912004 or 912004");
    }
    if (parts.size() == 3) input.filter.runs = {parts[0]};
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
    input.Read(lookup);
    review::LineParser parser(input.options.detail);
    const std::optional<review::Record> event = parser.ParseKept(lookup.json);
    if (!event)
      throw Exit(lookup.seq || !lookup.trace_id.empty()
                     ? "no record in the logs has that id"
                     : "the logs hold no record of an event, or none within the filters");
    if (lookup.matches.size() > 1) {
      std::string ids;
      for (const review::EventId& id : lookup.matches)
        ids += " " + format::Printable(review::IdText(id));
      Warn("this is the costliest of several events with that number, such as" + ids);
    }
    if (const auto* flow = review::GetIf<format::SlowFlowRecord>(*event))
      return review::RenderFlow(*flow, LinksOf(*flow), std::cout);
    review::Symbolizer symbolizer(input.binaries);
    review::RenderEvent(*event, symbolizer, std::cout);
    for (const std::string& warning : symbolizer.warnings()) Warn(warning);
  }

  LogInput input;
  review::Lookup lookup;
};

}  // namespace

void AddShow(CLI::App& app) { AddCommand<ShowCommand>(app, "show", "One event or flow in full"); }

}  // namespace dwell::cli
