#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "cli/logs/log_input.h"
#include "review/analyse/lookup.h"
#include "review/read/line_parser.h"
#include "review/render/event_text.h"
#include "telemetry/format/text.h"

namespace dwell::cli {
namespace {

struct ShowCommand {
  void Define(CLI::App& app) {
    input.DefineLogs(app);
    input.DefineBinaries(app);
    app.add_option_function<std::string>(
        "--id", [this](const std::string& id) { Choose(id); },
        "RUN:THREAD:NUMBER from a report, or just the number. Without it, the costliest event");
  }

  void Choose(const std::string& id) {
    const std::vector<std::string> parts =
        absl::StrSplit(id.substr(id.starts_with('#') ? 1 : 0), ':');
    if (!absl::SimpleAtoi(parts.back(), &lookup.seq.emplace()) ||
        (parts.size() != 1 &&
         (parts.size() != 3 || !absl::SimpleAtoi(parts[1], &lookup.thread_index.emplace())))) {
      throw CLI::ValidationError("--id",
                                 format::Quoted(id) + " is not like 9f3c51d2:2:912004 or 912004");
    }
    if (parts.size() == 3) input.filter.runs = {parts[0]};
  }

  void Run() {
    input.options.detail = review::Detail::kOfEvents;
    input.Read(lookup);
    review::LineParser parser(input.options.detail);
    const std::optional<review::Record> event = parser.ParseKept(lookup.json);
    if (!event)
      throw Exit(lookup.seq ? "no record in the logs has that id"
                            : "the logs hold no record of an event, or none within the filters");
    if (lookup.matches.size() > 1) {
      std::string ids;
      for (const review::EventId& id : lookup.matches)
        ids += " " + format::Printable(review::IdText(id));
      Warn("this is the costliest of several events with that number, such as" + ids);
    }
    review::Symbolizer symbolizer(input.binaries);
    review::RenderEvent(*event, symbolizer, std::cout);
    for (const std::string& warning : symbolizer.warnings()) Warn(warning);
  }

  LogInput input;
  review::Lookup lookup;
};

}  // namespace

void AddShow(CLI::App& app) { AddCommand<ShowCommand>(app, "show", "One event in full"); }

}  // namespace dwell::cli
