#include "cli/live/views/stats_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "cli/live/views/phrases.h"
#include "review/read/named.h"
#include "review/render/text_table.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::live {
namespace {

using format::CountText;
using review::TextTable;
using review::UsText;

// The JSON has all that the daemon keeps.
constexpr std::size_t kSlowEventsListed = 5;
constexpr std::size_t kKeysListed = 10;

void PrintProcesses(const format::StatsReply& stats, std::ostream& out) {
  if (stats.processes.empty()) return;
  TextTable table("rllrr");
  table.AddHeadings({"pid", "program", "run", "count", "slow"});
  for (const format::LiveProcess& process : stats.processes) {
    table.Add({std::to_string(process.pid), std::string(process.program),
               std::string(process.run.substr(0, 8)), CountText(process.count),
               CountText(process.slow)});
  }
  table.Print(out << "\nProcesses, merged in the tables below\n");
}

void PrintLatencies(const format::StatsReply& stats, std::ostream& out) {
  if (stats.events.empty()) {
    out << "\nNo events yet.\n";
    return;
  }
  TextTable table("rlrrrrrrrrr");
  table.AddHeadings({"res", "event", "count", "slow", "threshold", "delay p50", "p99", "max",
                     "cost p50", "p99", "max"});
  for (const format::LiveSeries& series : stats.events) {
    table.Add({ResourceIn(stats, series.resource), std::string(series.event),
               CountText(series.count), CountText(series.slow), UsText(series.setting.threshold_us),
               UsText(series.delay.p50_us), UsText(series.delay.p99_us),
               UsText(series.delay.max_us), UsText(series.cost.p50_us), UsText(series.cost.p99_us),
               UsText(series.cost.max_us)});
  }
  out << (stats.period == "window" ? "\nEvents in the current window\n"
                                   : "\nEvents since the start\n");
  table.Print(out);
}

void PrintBucketShares(const format::StatsReply& stats, std::ostream& out) {
  TextTable table("rll");
  bool any = false;
  for (const format::LiveSeries& series : stats.events) {
    const std::string shares = BucketSharesText(series);
    if (shares.empty()) continue;
    any = true;
    const std::string resource = ResourceIn(stats, series.resource);
    table.Add({resource.empty() ? "" : fmt::format("{:>3}", resource), std::string(series.event),
               shares});
  }
  if (any) table.Print(out << "\nShares of the cost\n");
}

void PrintSpans(const format::StatsReply& stats, std::ostream& out) {
  TextTable table("rllrrrr");
  table.AddHeadings({"res", "event", "span", "count", "p50", "p99", "max"});
  bool any = false;
  for (const format::LiveSeries& series : stats.events) {
    format::Named<format::Figures> spans = series.spans;
    review::SortByName(spans);
    for (const auto& [name, span] : spans) {
      any = true;
      table.Add({ResourceIn(stats, series.resource), std::string(series.event), std::string(name),
                 CountText(span.count), UsText(span.p50_us), UsText(span.p99_us),
                 UsText(span.max_us)});
    }
  }
  if (any) table.Print(out << "\nSpans\n");
}

void PrintFlows(const format::StatsReply& stats, std::ostream& out) {
  TextTable table("lrrrrrrr");
  table.AddHeadings({"flow", "count", "slow", "unended", "threshold", "p50", "p99", "max"});
  const auto add = [&table](const format::Figures& times, std::vector<std::string> row) {
    row.resize(5);
    row[1] = CountText(times.count);
    row.insert(row.end(), {UsText(times.p50_us), UsText(times.p99_us), UsText(times.max_us)});
    if (times.count > 0 || !row[2].empty()) table.Add(std::move(row));
  };
  for (const format::LiveFlow& flow : stats.flows) {
    add(flow.total, {std::string(flow.flow), "", CountText(flow.slow), CountText(flow.unended),
                     UsText(flow.threshold_us)});
    for (const auto& [name, stage] : flow.stages) {
      add(stage.delay, {fmt::format("  queued for {}", name)});
      add(stage.cost, {fmt::format("  in {}", name)});
    }
    for (const auto& [name, wait] : flow.waits) add(wait, {fmt::format("  waiting for {}", name)});
    add(flow.tail, {"  after its last stage"});
  }
  if (!stats.flows.empty()) table.Print(out << "\nFlows\n");

  TextTable latest("rll");
  for (const format::ListedFlow& flow :
       std::span(stats.latest_flows).first(std::min(stats.latest_flows.size(), kSlowEventsListed)))
    latest.Add({AgeText(flow.age_us) + " ago", format::FlowIdText(stats.run, flow.number),
                std::string(flow.why)});
  if (!stats.latest_flows.empty()) latest.Print(out << "\nLatest slow flows\n");
}

void PrintKeys(const format::StatsReply& stats, std::size_t most, std::ostream& out) {
  TextTable table("lllrrrrrrr");
  table.AddHeadings({"key", "name", "of", "count", "slow", "total", "p50", "p99", "max", "error"});
  std::map<std::pair<std::string_view, bool>, std::size_t> listed;
  bool is_cut = false;
  for (const format::KeyFigures& key : stats.keys) {
    if (key.name != format::kInNoBucket && ++listed[{key.key, key.of_flows}] > most) {
      is_cut = true;
      continue;
    }
    table.Add({std::string(key.key), std::string(key.name), key.of_flows ? "flows" : "events",
               CountText(key.count), CountText(key.slow), UsText(key.time_us.total_us),
               UsText(key.time_us.p50_us), UsText(key.time_us.p99_us), UsText(key.time_us.max_us),
               CountText(key.error)});
  }
  if (stats.keys.empty()) return;
  table.Print(out << "\nKeys" << (is_cut ? " (--keys shows more)" : "") << '\n');
  out << "  A count may be short by its error. No one key in (other) has more than that row's.\n";
}

void PrintInFlight(const format::StatsReply& stats, std::ostream& out) {
  if (stats.in_flight.empty()) return;
  TextTable table("rlrrll");
  table.AddHeadings({"res", "event", "tid", "age", "", "where"});
  for (const format::InFlight& event : stats.in_flight) {
    table.Add({ResourceIn(stats, event.resource), std::string(event.event),
               review::ThreadText(event.tid, event.thread_name), UsText(event.age_us),
               event.age_us > event.threshold_us ? "overdue" : "", WaitText(event)});
  }
  table.Print(out << "\nIn flight\n");
}

void PrintSlowEvents(const char* title, const format::StatsReply& stats,
                     std::span<const format::ListedSlow> events, std::ostream& out) {
  if (events.empty()) return;
  TextTable table("rlrlrrll");
  table.AddHeadings({"ago", "id", "res", "event", "delay", "cost", "verdict", "why"});
  for (const format::ListedSlow& event : events.first(std::min(events.size(), kSlowEventsListed))) {
    const std::string_view run = event.run.empty() ? stats.run : event.run;
    table.Add({AgeText(event.age_us),
               fmt::format("{}:{}:{}", run.substr(0, 8), event.thread_index, event.seq),
               ResourceIn(stats, event.resource), std::string(event.event), UsText(event.delay_us),
               UsText(event.cost_us), std::string(format::NameOf(event.verdict)),
               std::string(event.why)});
  }
  table.Print(out << '\n' << title << '\n');
}

}  // namespace

void RenderStats(const format::StatsReply& stats, std::ostream& out, bool all_keys) {
  out << format::Printable(DaemonText(stats)) << '\n' << format::Printable(ModeText(stats)) << '\n';
  PrintProcesses(stats, out);
  PrintLatencies(stats, out);
  PrintBucketShares(stats, out);
  PrintSpans(stats, out);
  PrintFlows(stats, out);
  PrintKeys(stats, all_keys ? SIZE_MAX : kKeysListed, out);
  PrintInFlight(stats, out);
  PrintSlowEvents("Latest slow events", stats, stats.latest, out);
  PrintSlowEvents("Worst slow events", stats, stats.worst, out);
  const auto or_none = [](const std::string& text) {
    return text.empty() ? "none" : format::Printable(text);
  };
  out << "\nSlow records: " << or_none(VerdictCountsText(stats))
      << "\nNot recorded: " << or_none(LossesText(stats)) << '\n';
}

}  // namespace dwell::live
