#include "review/render/event_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/str_join.h"
#include "review/analyse/incidents.h"
#include "review/render/event_parts.h"
#include "review/render/evidence_text.h"
#include "review/render/text_table.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

// Prints the heading, and returns the first rows of the table under it.
TextTable PrintHeading(const format::EventOrigin& event, std::string_view verdict,
                       std::string_view why, const Resources& resources, std::ostream& out) {
  out << format::Printable(fmt::format("{} {}: {}", event.event, IdText(IdOf(event)), verdict))
      << '\n';
  if (!why.empty()) out << "  " << format::Printable(why) << '\n';
  TextTable table("ll");
  table.Add({"began", TimeText(event.time.us) + " UTC"});
  table.Add(
      {"where", fmt::format("{}, pid {}, thread {}{}", event.host, event.pid,
                            ThreadText(event.tid, event.thread_name),
                            resources.matter
                                ? ", resource " + ResourceText(event.resource, event.resource_name)
                                : "")});
  table.Add({"threshold", UsText(event.threshold_us)});
  return table;
}

void AddDumpRow(std::string_view dump, const format::EventOrigin& event, TextTable& table) {
  if (dump.empty()) return;
  table.Add({"dump", fmt::format("{}; `dwell timeline --id {}` shows every thread", dump,
                                 IdText(IdOf(event)))});
}

void PrintTitle(const format::SlowRecord& event, const Resources& resources, std::ostream& out) {
  TextTable table =
      PrintHeading(event,
                   !event.causes.empty() && event.causes[0].detail == format::kSuspended
                       ? format::kSuspended
                       : format::NameOf(event.verdict),
                   event.why, resources, out);
  if (event.suspended_us)
    table.Add({"suspended",
               UsText(event.suspended_us) + "; its thread's figures are of its longest run"});
  if (event.parent) table.Add({"nested in", fmt::format("#{}", event.parent->seq)});
  if (const std::optional<format::OtherEvent>& culprit = event.wave.culprit) {
    table.Add({"waited behind", fmt::format("{} #{}, which cost {}", culprit->event, culprit->seq,
                                            UsText(culprit->cost_us))});
  }
  for (const auto& [key, value] : event.tags)
    table.Add({fmt::format("tag {}", key), std::string(value)});
  for (const auto& [name, amount] : event.counts)
    table.Add({std::string(name), NumberText(amount)});
  if (event.ready)
    table.Add({"ready descriptors",
               NumberText(event.ready) + ", usually " + NumberText(event.usual_ready)});
  AddDumpRow(event.dump, event, table);
  table.Print(out << '\n');
}

void PrintCauses(const format::SlowRecord& event, std::ostream& out) {
  if (event.causes.size() < 2) return;
  TextTable table("rlll");
  for (const format::RankedCause& cause : event.causes) {
    table.Add({UsText(cause.took_us), std::string(format::NameOf(cause.verdict)),
               cause.place.empty() ? "" : fmt::format("in {}", cause.place),
               fmt::format("{}{}{}", cause.function, cause.function.empty() ? "" : " ",
                           cause.on.empty() ? cause.detail : cause.on)});
  }
  table.Print(out << "\nCauses, the leading one first\n");
}

void PrintTime(const format::SlowRecord& event, Symbolizer& symbolizer, std::ostream& out) {
  TextTable table("lrrrrrl");
  table.AddHeadings({"", "this event", "share", "uses", "usual p50", "p99"});
  if (event.delay_us || event.typical.delay.p50_us)
    table.Add({"delay", UsText(event.delay_us), "", "", UsText(event.typical.delay.p50_us),
               UsText(event.typical.delay.p99_us)});
  table.Add({"cost", UsText(event.cost_us), "", "", UsText(event.typical.cost.p50_us),
             UsText(event.typical.cost.p99_us)});
  for (const auto& [name, bucket] : LongestFirst(event.buckets)) {
    const format::Percentiles usual =
        ValueOf(event.typical.buckets, name).value_or(format::Percentiles());
    table.Add({fmt::format("  {}", name), UsText(bucket.total_us),
               ShareText(bucket.total_us, event.cost_us), std::to_string(bucket.count),
               UsText(usual.p50_us), UsText(usual.p99_us),
               SiteText(bucket, symbolizer) +
                   (bucket.label.empty() ? ""
                                         : fmt::format("; longest on {}, {}", bucket.label,
                                                       UsText(bucket.max_us)))});
  }
  if (event.nested_us > 0)
    table.Add({"  (nested)", UsText(event.nested_us), ShareText(event.nested_us, event.cost_us)});
  table.Add({"  (other)", UsText(event.other_us), ShareText(event.other_us, event.cost_us)});
  out << "\nTime";
  if (event.typical.count > 0)
    out << ", beside " << Plural(event.typical.count, "event") << " of its type so far";
  table.Print(out << '\n');
}

void PrintThread(const format::SlowRecord& event, std::ostream& out) {
  const format::ThreadTimes& thread = event.thread;
  TextTable table("lrl");
  table.Add({"on a CPU", UsText(thread.cpu_us),
             thread.user_us ? fmt::format("{} user, {} kernel", UsText(thread.user_us),
                                          UsText(thread.kernel_us))
                            : ""});
  table.Add({"waiting for one", UsText(thread.runqueue_us),
             "involuntary switches: " + NumberText(thread.involuntary_switches)});
  table.Add({"blocked", UsText(thread.blocked_us),
             "voluntary switches: " + NumberText(thread.voluntary_switches)});
  table.Add({"minor faults", NumberText(thread.minor_faults),
             "major faults: " + NumberText(thread.major_faults)});
  for (const auto& [name, value] : CountersOf(event)) {
    const std::optional<double> share = ValueOf(event.counter_shares, name);
    table.Add({std::string(name), CounterText(name, value),
               share ? "scaled up from " + ShareText(*share, 1) + " of the time" : ""});
  }
  ByName<std::string> missing;
  for (const auto& [name, reason] : event.counters_missing) {
    missing.At(reason) += fmt::format("{}{}", missing.At(reason).empty() ? "" : ", ", name);
  }
  out << "\nThread";
  if (thread.window_us) out << ", over a window of " << UsText(thread.window_us);
  out << '\n';
  if (thread.cpu_us || !CountersOf(event).empty()) table.Print(out);
  if (event.counters_window_us)
    out << "  the counters cover a window of " << UsText(event.counters_window_us) << '\n';
  if (!event.thread_missing.empty() || !thread.cpu_us) {
    out << "  not measured" << (event.thread_missing.empty() ? "" : ": ")
        << format::Printable(event.thread_missing) << '\n';
  }
  for (const auto& [reason, names] : missing)
    out << format::Printable(fmt::format("  not counted ({}): {}", reason, names)) << '\n';
}

void PrintMetrics(const format::SlowRecord& event, std::ostream& out) {
  const std::vector<MetricPair> metrics = MetricsOf(event);
  if (metrics.empty()) return;
  TextTable table("lrr");
  table.AddHeadings({"", "this event", "usual"});
  for (const auto& [name, value, usual] : metrics)
    table.Add({std::string(name), NumberText(value), NumberText(usual)});
  table.Print(out << "\nMetrics\n");
}

void PrintLeadUp(const format::SlowRecord& event, std::ostream& out) {
  if (event.recent.empty() || !event.begin_us) return;
  TextTable table("rlrr");
  table.AddHeadings({"began before", "event", "number", "cost"});
  for (const format::OtherEvent& earlier : event.recent) {
    const double before_us = *event.begin_us - earlier.begin_us.value_or(*event.begin_us);
    table.Add({earlier.seq > event.seq ? "nested" : UsText(before_us), std::string(earlier.event),
               std::to_string(earlier.seq), UsText(earlier.cost_us)});
  }
  table.Print(out << "\nLead-up on its thread\n");
}

std::string NameOf(const format::NamedThread& thread) {
  return ThreadText(thread.tid, thread.thread_name) +
         (thread.pid != 0 ? fmt::format(" of pid {}", thread.pid) : "");
}

void PrintMeanwhile(const format::Meanwhile& meanwhile, std::ostream& out) {
  out << "\nMeanwhile, on other threads";
  if (meanwhile.covered_us < meanwhile.window_us) {
    out << " (the history is whole only for the last " << UsText(meanwhile.covered_us) << " of "
        << UsText(meanwhile.window_us) << ")";
  }
  TextTable table("lrrl");
  table.AddHeadings({"thread", "busy", "events", "longest"});
  for (const format::BusyThread& thread : meanwhile.busy) {
    std::vector<std::string> longest;
    longest.reserve(thread.longest.size());
    for (const format::OverlappingEvent& event : thread.longest) {
      longest.push_back(fmt::format("{} #{}, {}{}", event.event, event.seq, UsText(event.cost_us),
                                    event.is_open ? " and not ended" : ""));
    }
    table.Add({NameOf(thread), ShareText(thread.busy_us, meanwhile.window_us),
               NumberText(thread.count), absl::StrJoin(longest, "; ")});
  }
  out << '\n';
  if (!meanwhile.busy.empty()) table.Print(out);
  if (meanwhile.busy_count > meanwhile.busy.size())
    out << "  less busy: " << Plural(meanwhile.busy_count - meanwhile.busy.size(), "thread")
        << '\n';
  if (meanwhile.idle_count > 0) {
    std::vector<std::string> names;
    std::ranges::transform(meanwhile.idle, std::back_inserter(names), NameOf);
    if (meanwhile.idle_count > names.size())
      names.push_back(NumberText(meanwhile.idle_count - names.size()) + " more");
    out << "  idle, in no event: " << format::Printable(absl::StrJoin(names, ", ")) << '\n';
  }
  if (meanwhile.unknown_count > 0)
    out << "  no longer in the history: " << Plural(meanwhile.unknown_count, "thread") << '\n';
}

void PrintEnded(const format::SlowRecord& event, const Resources& resources, Symbolizer& symbolizer,
                std::ostream& out) {
  PrintTitle(event, resources, out);
  PrintCauses(event, out);
  PrintTime(event, symbolizer, out);
  PrintThread(event, out);
  PrintMetrics(event, out);
  PrintLeadUp(event, out);
  if (event.meanwhile) PrintMeanwhile(*event.meanwhile, out);
  PrintGathered(event.gathered, symbolizer, out);
}

}  // namespace

void RenderEvent(const Record& record, const Resources& resources, Symbolizer& symbolizer,
                 std::ostream& out) {
  if (const auto* slow = GetIf<format::SlowRecord>(record)) {
    PrintEnded(*slow, resources, symbolizer, out);
  } else if (const auto* profiled = GetIf<format::ProfileRecord>(record)) {
    PrintEnded(format::SlowRecord{*profiled}, resources, symbolizer, out);
  } else if (const auto* stuck = GetIf<format::StuckRecord>(record)) {
    TextTable table = PrintHeading(*stuck, "stuck", stuck->why, resources, out);
    for (const auto& [key, value] : stuck->tags)
      table.Add({fmt::format("tag {}", key), std::string(value)});
    AddDumpRow(stuck->dump, *stuck, table);
    table.Print(out << '\n');
    PrintGathered(stuck->gathered, symbolizer, out);
  }
}

}  // namespace dwell::review
