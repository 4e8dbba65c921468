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

void PrintProcesses(const format::StatsReply& stats, std::ostream& out) {
  if (stats.processes.empty()) return;
  TextTable table("rllrr");
  table.Add({"pid", "program", "run", "count", "slow"});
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
  table.Add({"res", "event", "count", "slow", "threshold", "delay p50", "p99", "max", "cost p50",
             "p99", "max"});
  for (const format::LiveSeries& series : stats.events) {
    table.Add({std::to_string(series.resource), std::string(series.event), CountText(series.count),
               CountText(series.slow), UsText(series.setting.threshold_us),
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
    table.Add({fmt::format("{:3}", series.resource), std::string(series.event), shares});
  }
  if (any) table.Print(out << "\nShares of the cost\n");
}

void PrintSpans(const format::StatsReply& stats, std::ostream& out) {
  TextTable table("rllrrrr");
  table.Add({"res", "event", "span", "count", "p50", "p99", "max"});
  bool any = false;
  for (const format::LiveSeries& series : stats.events) {
    format::Named<format::Figures> spans = series.spans;
    review::SortByName(spans);
    for (const auto& [name, span] : spans) {
      any = true;
      table.Add({std::to_string(series.resource), std::string(series.event), std::string(name),
                 CountText(span.count), UsText(span.p50_us), UsText(span.p99_us),
                 UsText(span.max_us)});
    }
  }
  if (any) table.Print(out << "\nSpans\n");
}

void PrintInFlight(const format::StatsReply& stats, std::ostream& out) {
  if (stats.in_flight.empty()) return;
  TextTable table("rlrrll");
  table.Add({"res", "event", "tid", "age", "bucket"});
  for (const format::InFlight& event : stats.in_flight) {
    table.Add({std::to_string(event.resource), std::string(event.event), std::to_string(event.tid),
               UsText(event.age_us), std::string(event.bucket.empty() ? "-" : event.bucket),
               event.age_us > event.threshold_us ? "overdue" : ""});
  }
  table.Print(out << "\nIn flight\n");
}

void PrintSlowEvents(const char* title, const format::StatsReply& stats,
                     std::span<const format::ListedSlow> events, std::ostream& out) {
  if (events.empty()) return;
  TextTable table("rlrlrrll");
  table.Add({"ago", "id", "res", "event", "delay", "cost", "verdict", "why"});
  for (const format::ListedSlow& event : events.first(std::min(events.size(), kSlowEventsListed))) {
    const std::string_view run = event.run.empty() ? stats.run : event.run;
    table.Add({AgeText(event.age_us),
               fmt::format("{}:{}:{}", run.substr(0, 8), event.thread_index, event.seq),
               std::to_string(event.resource), std::string(event.event), UsText(event.delay_us),
               UsText(event.cost_us), std::string(format::NameOf(event.verdict)),
               std::string(event.why)});
  }
  table.Print(out << '\n' << title << '\n');
}

}  // namespace

void RenderStats(const format::StatsReply& stats, std::ostream& out) {
  out << format::Printable(DaemonText(stats)) << '\n' << format::Printable(ModeText(stats)) << '\n';
  PrintProcesses(stats, out);
  PrintLatencies(stats, out);
  PrintBucketShares(stats, out);
  PrintSpans(stats, out);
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
