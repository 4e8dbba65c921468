#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "cli/logs/log_input.h"
#include "review/analyse/dumps.h"
#include "review/analyse/stretch.h"
#include "review/read/line_parser.h"
#include "review/render/chrome_trace.h"
#include "review/render/text_table.h"
#include "telemetry/format/text.h"

namespace dwell::cli {
namespace {

constexpr std::int64_t kLongestEventUs = 3'600'000'000;

struct TimelineCommand {
  void Define(CLI::App& app) {
    input.DefineLogs(app);
    app.add_option("-o,--output", output, "The trace to write; - for stdout")
        ->required()
        ->type_name("FILE");
    input.DefineId(app, lookup, "Only the moments around that incident");
    app.add_flag("--no-dumps", without_dumps, "Leave out the history in the dumps beside the logs");
    app.add_flag("--per-resource", per_resource,
                 "One file for each resource: trace.json gives trace.0.json and so on");
    app.add_option("--max-events", max_events, "Past this many, keep the longest")
        ->check(NotNegative())
        ->capture_default_str();
  }

  // Sets the filter to the incident's surroundings, on all processes of its host.
  review::Tracks::Window FindIncident() {
    if (std::ranges::count(input.options.paths, "-") > 0)
      throw Exit("--id reads the logs twice, so they cannot come from stdin", kBadUsage);
    input.Read(lookup);
    review::LineParser parser(input.options.detail);
    const std::optional<review::Record> record = parser.ParseKept(lookup.json);
    if (!record) throw Exit("no record in the logs has that id");
    WarnOfOtherMatches(lookup);
    const std::optional<review::Stretch> stretch = review::StretchOf(*record);
    if (!stretch) throw Exit("that record does not say when it began");

    const double margin_us = std::clamp(stretch->to_us - stretch->from_us, 10e3, 1e6);
    const review::Tracks::Window window{stretch->from_us - margin_us, stretch->to_us + margin_us};
    input.filter.runs.clear();
    input.filter.hosts = {stretch->host};
    since_us = stretch->WallUs(window.from_us);
    // A record is filed under its begin, which for a long event may be far earlier.
    input.filter.since_us = since_us - kLongestEventUs;
    input.filter.until_us = stretch->WallUs(window.to_us);
    return window;
  }

  void AddDumps(const std::set<std::string>& named, const review::Dumps& dumps,
                review::Tracks& tracks) const {
    const auto add = [&](const absl::StatusOr<review::Dump>& dump) {
      if (!dump->warning.empty()) Warn(dump->warning);
      tracks.AddDump(*dump, input.filter);
    };
    std::set<std::string_view> seen;
    for (const std::string& path : named) {
      add(Require(review::Dump::Read(path)));
      seen.insert(format::BaseName(path));
    }
    const review::DumpFinder finder(input.options.paths);
    std::uint64_t gone = 0;
    for (const review::Dumps::Entry& entry : dumps.entries) {
      if (entry.end_us < since_us || !seen.insert(format::BaseName(entry.file)).second) continue;
      const absl::StatusOr<review::Dump> dump = finder.Read(entry.file);
      if (dump.ok()) {
        add(dump);
      } else {
        absl::IsNotFound(dump.status()) ? void(++gone) : Warn(std::string(dump.status().message()));
      }
    }
    if (gone > 0)
      Warn(review::Plural(gone, "dump") + " that the logs name cannot be found beside them");
    if (lookup.seq && seen.size() == gone)
      Warn("no dump covers that incident, so this has only the events that the logs name");
  }

  void Run() {
    if (per_resource && output == "-") throw Exit("--per-resource needs a file name", kBadUsage);
    input.CheckOutput(output);
    input.options.detail = review::Detail::kOfEvents;
    std::set<std::string> named_dumps;
    for (const std::string& path : input.options.paths) {
      if (path.ends_with(format::kDumpExtension)) named_dumps.insert(path);
    }
    const bool has_logs = named_dumps.size() < input.options.paths.size();
    review::Tracks tracks(max_events, lookup.seq ? std::optional(FindIncident()) : std::nullopt);
    review::Overview overview;
    review::Dumps dumps;
    review::Resources in_logs;
    if (has_logs) input.Read(tracks, overview, dumps, in_logs);
    if (!without_dumps) AddDumps(named_dumps, dumps, tracks);
    const auto is_earlier = [this](const review::ProcessNote& note) {
      return note.time_us < since_us;
    };
    std::erase_if(overview.processes.exits, is_earlier);
    std::erase_if(overview.processes.unmeasured, is_earlier);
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
        review::RenderChromeTrace(tracks, overview, in_logs, resource, out);
      });
      if (path != "-")
        Warn(fmt::format("wrote {}; open it in Perfetto", format::Printable(path.string())));
    }
  }

  LogInput input;
  std::string output;
  bool per_resource = false;
  bool without_dumps = false;
  std::size_t max_events = 300'000;  // More than a whole history of the default size.
  review::Lookup lookup;
  std::int64_t since_us = INT64_MIN;  // Where the incident's window starts.
};

}  // namespace

void AddTimeline(CLI::App& app) {
  AddCommand<TimelineCommand>(app, "timeline", "Chrome trace JSON for Perfetto");
}

}  // namespace dwell::cli
