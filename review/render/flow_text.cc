#include "review/render/flow_text.h"

#include <fmt/format.h>

#include <span>

#include "review/render/text_table.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

void PrintStages(const format::SlowFlowRecord& flow, std::ostream& out) {
  TextTable table("rrrlll");
  table.AddHeadings({"from", "took", "share", "", "thread", "id"});
  const auto add = [&](std::optional<double> from_us, double us, std::vector<std::string> rest) {
    rest.insert(rest.begin(),
                {from_us && flow.begin_us ? UsText(std::max(*from_us - *flow.begin_us, 0.0)) : "",
                 UsText(us), ShareText(us, flow.total_us)});
    table.Add(std::move(rest));
  };
  for (const format::Stage& stage : flow.stages) {
    const std::string name(stage.seq ? stage.event : "shorter stages");
    std::string wait = stage.waited_for.empty() ? "queued for " + name
                                                : fmt::format("waiting for {}", stage.waited_for);
    if (stage.behind) wait += ", " + format::BehindText(stage);
    if (stage.delay_us > 0)
      add(stage.begin_us ? std::optional(*stage.begin_us - stage.delay_us) : std::nullopt,
          stage.delay_us, {wait});
    add(stage.begin_us, stage.cost_us,
        {"in " + name, ThreadText(stage.tid, stage.thread_name),
         stage.seq ? format::EventIdText(flow.run, stage.thread_index.value_or(0), *stage.seq)
                   : ""});
  }
  add(flow.begin_us.value_or(0) + flow.total_us - flow.tail_us, flow.tail_us,
      {flow.tail_waited_for.empty() ? "until its end"
                                    : fmt::format("waiting for {}", flow.tail_waited_for)});
  table.Print(out << "\nStages, in order\n");
}

void PrintLinks(const format::SlowFlowRecord& flow, const FlowLinks& links, std::ostream& out) {
  TextTable events("ll");
  for (const auto& [id, why] : links.whys) events.Add({IdText(id), why});
  if (!links.whys.empty()) events.Print(out << "\nThe slow events that it met\n");

  if (links.in_trace.size() < 2) return;
  TextTable trace("llll");
  for (const auto& [order, other] : links.in_trace) {
    const bool is_this = other.IdText() == format::FlowIdText(flow.run, flow.number);
    trace.Add(
        {TimeText(other.time_us), other.host, is_this ? "this one" : other.IdText(), other.why});
  }
  trace.Print(out << "\nThe slow flows of its trace\n");
}

void PrintKeys(const Groups& groups, bool of_flows, std::size_t top, std::ostream& out) {
  const auto rows = groups.Keys(of_flows, top);
  if (rows.empty()) return;
  const bool has_error = std::ranges::any_of(rows, [](const auto& row) {
    return row.second.error > 0 && row.first != format::kInNoBucket;
  });
  TextTable table("lrrrrrrr");
  table.Add({groups.key(), "count", "slow", "total", "p50", "p99", "max",
             has_error ? "count short by up to" : ""});
  for (const auto& [name, row] : rows) {
    table.Add({name, format::CountText(row.time.count), format::CountText(row.slow),
               UsText(row.time.total_us.value()), UsText(row.time.PercentileUs(50)),
               UsText(row.time.PercentileUs(99)), UsText(row.time.max_us),
               has_error && name != format::kInNoBucket ? format::CountText(row.error) : ""});
  }
  table.Print(out << (of_flows ? "\nThe totals of flows" : "\nThe costs of events") << " by "
                  << format::Printable(groups.key()) << '\n');
  if (rows.back().first == format::kInNoBucket)
    out << "  No one key in (other) has a count above "
        << format::CountText(rows.back().second.error) << ".\n";
}

}  // namespace

void RenderFlow(const format::SlowFlowRecord& flow, const FlowLinks& links, std::ostream& out) {
  out << format::Printable(
             fmt::format("{} {}: flow", flow.flow, format::FlowIdText(flow.run, flow.number)))
      << "\n  " << format::Printable(flow.why) << "\n\n";
  TextTable table("ll");
  table.Add({"began", TimeText(flow.time.us) + " UTC"});
  table.Add({"where", fmt::format("{}, pid {}", flow.host, flow.pid)});
  table.Add({"threshold", UsText(flow.threshold_us)});
  for (const auto& [key, value] : flow.tags)
    table.Add({fmt::format("tag {}", key), std::string(value)});
  if (!flow.trace_id.empty()) table.Add({"trace", std::string(flow.trace_id)});
  table.Print(out);
  PrintStages(flow, out);
  PrintLinks(flow, links, out);
}

void PrintFlows(const Flows& flows, std::ostream& out) {
  TextTable table("lrrrrrr");
  table.AddHeadings({"flow", "count", "slow", "share", "p50", "p99", "max"});
  const auto add = [&table](const std::string& name, const Histogram& times,
                            const std::string& slow, const std::string& share) {
    table.Add({name, format::CountText(times.count), slow, share, UsText(times.PercentileUs(50)),
               UsText(times.PercentileUs(99)), UsText(times.max_us)});
  };
  for (const auto& [name, figures] : flows.types) {
    if (figures.count == 0) continue;
    add(name, figures.total, format::CountText(figures.slow), "");
    const ByName<const Histogram*> named = figures.Parts();
    std::vector<std::pair<std::string, const Histogram*>> parts(named.begin(), named.end());
    std::ranges::stable_sort(parts, std::greater(),
                             [](const auto& part) { return part.second->total_us.value(); });
    // The branches of a fan-out share their first stages, so the parts need not add up to the
    // totals.
    double all_us = 0;
    for (const auto& [label, times] : parts) all_us += times->total_us.value();
    for (const auto& [label, times] : parts)
      add("  " + label, *times, "", ShareText(times->total_us.value(), all_us));
  }
  if (table.Lines().size() > 1) table.Print(out << "\nFlows\n");
}

void PrintGroups(const Groups& groups, std::size_t top, std::ostream& out) {
  for (const bool of_flows : {true, false}) PrintKeys(groups, of_flows, top, out);
  const auto rows = groups.Tags();
  if (rows.empty()) return;
  TextTable table("lrrrrl");
  table.Add({groups.key(), "events", "flows", "total", "worst", "id"});
  for (const auto& [name, row] : std::span(rows).first(std::min(rows.size(), top))) {
    table.Add({name, format::CountText(row.events), format::CountText(row.flows),
               UsText(row.total_us.value()), UsText(row.worst_us), row.worst_id});
  }
  table.Print(out << "\nSlow records by " << format::Printable(groups.key())
                  << (rows.size() > top ? " (--top shows more)" : "") << '\n');
}

}  // namespace dwell::review
