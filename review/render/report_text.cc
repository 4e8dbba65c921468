#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/str_join.h"
#include "review/render/event_parts.h"
#include "review/render/flow_text.h"
#include "review/render/process_rows.h"
#include "review/render/report.h"
#include "review/render/text_table.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

std::string ResourceCell(const Report& report, std::int64_t resource, std::string_view name) {
  return report.resources.matter ? fmt::format("{:>8}", ResourceText(resource, name)) : "";
}

void PrintIncidents(const Report& report, std::size_t top, std::ostream& out) {
  const std::size_t shown = std::min(top, report.incidents.size());
  if (shown == 0) return;
  TextTable table("rllrlll");
  table.AddHeadings({"took", "verdict", "event", "resource", "time (UTC)", "host", "id"});
  for (std::size_t i = 0; i < shown; ++i) {
    const Incident& incident = report.incidents[i];
    const KeptEvent& head = *incident.head;
    table.Add({UsText(incident.lasted_us), std::string(incident.label()), head.event,
               head.is_flow() ? "" : ResourceCell(report, head.resource, head.resource_name),
               TimeText(head.time_us), head.host, head.IdText()});
  }
  const std::vector<std::string> lines = table.Lines();
  const std::string indent(2 + lines[0].find("verdict"), ' ');
  out << "\nIncidents, worst first"
      << (report.incidents.size() > shown ? " (--top shows more)" : "") << "\n  " << lines[0]
      << '\n';
  for (std::size_t i = 0; i < shown; ++i) {
    const Incident& incident = report.incidents[i];
    out << "  " << lines[i + 1] << '\n';
    if (!incident.head->why.empty()) out << indent << format::Printable(incident.head->why) << '\n';
    if (incident.head->path.find(" < ") != std::string::npos)
      out << indent << "path: " << format::Printable(incident.head->path) << '\n';
    if (!incident.head->dump.empty())
      out << indent << "dump: " << format::Printable(incident.head->dump) << '\n';
    if (incident.waiters > 0) {
      out << indent
          << Plural(incident.waiters, incident.head->holder_tid == 0 ? "event" : "more event")
          << (incident.head->holder_tid == 0 ? " waited for a lock that it held\n"
                                             : " waited for the same holder\n");
    }
    if (incident.fate) {
      out << indent << "it " << FateText(*incident.fate)
          << (incident.head->tags.empty() ? "" : "; " + format::Printable(incident.head->tags))
          << '\n';
    }
    if (const std::size_t runs = incident.paused_runs.size(); incident.paused_events > 1) {
      out << indent
          << fmt::format("the same pause held {} in {} {}\n",
                         Plural(incident.paused_events, "event"), runs,
                         runs == 1 ? "process" : "processes");
    }
    if (incident.flows > (incident.head->is_flow() ? 1U : 0U)) {
      out << indent
          << fmt::format("{} slow {}, taking up to {}", Plural(incident.flows, "flow"),
                         incident.head->is_flow() ? "in all" : "by it",
                         UsText(incident.max_flow_us))
          << (incident.worst_flow_id.empty()
                  ? ""
                  : ", such as " + format::Printable(incident.worst_flow_id))
          << '\n';
    }
    if (incident.victims <= (incident.head_is_culprit ? 0U : 1U)) continue;
    out << indent
        << fmt::format("{} late{}, by up to {}\n", Plural(incident.victims, "event"),
                       incident.head_is_culprit ? " behind it" : " in all",
                       UsText(incident.max_delay_us));
  }
}

void PrintProcesses(const Processes& processes, std::size_t top, std::ostream& out) {
  const std::vector<ProcessRow> rows = ProcessRows(processes, top);
  if (rows.empty()) return;
  TextTable table("rlllll");
  table.AddHeadings({"pid", "program", "time (UTC)", "host", "outcome", "why"});
  for (const auto& [process, outcome, why] : rows) {
    table.Add({std::to_string(process->pid), process->program, TimeText(process->time_us),
               process->host, outcome, why});
  }
  const bool more = processes.exits.size() + processes.unmeasured.size() > rows.size();
  table.Print(out << "\nProcesses, failures first" << (more ? " (--top shows more)" : "") << '\n');
}

std::string BucketShares(const SeriesFigures& figures) {
  std::vector<std::pair<double, std::string>> parts = {{-figures.UnbucketedUs(), "(other)"}};
  for (const auto& [name, bucket] : figures.buckets)
    parts.emplace_back(-bucket.total_us.value(), name);
  std::sort(parts.begin(), parts.end());
  const double cost_us = figures.cost.total_us.value();
  std::vector<std::string> shares;
  for (const auto& [negated_us, name] : parts) {
    if (-negated_us >= cost_us / 200)
      shares.push_back(name + " " + ShareText(-negated_us, cost_us));
  }
  return absl::StrJoin(shares, ", ");
}

void PrintLatencies(const Report& report, std::ostream& out) {
  if (report.overview.summaries == 0 && !report.flows.types.empty()) return;
  if (report.overview.summaries == 0) {
    out << "\nThere are no percentiles, since no summary line was read.\n";
    return;
  }
  TextTable table("rlrrrrrrrr");
  TextTable shares("rll");
  TextTable spans("rllrrrr");
  table.AddHeadings({"", "", "", "", "delay", "", "", "cost"});
  table.AddHeadings(
      {"resource", "event", "count", "slow", "p50", "p99", "max", "p50", "p99", "max"});
  spans.AddHeadings({"resource", "event", "span", "count", "p50", "p99", "max"});
  const auto with_percentiles = [](std::vector<std::string> row, const Histogram& histogram) {
    row.insert(row.end(), {UsText(histogram.PercentileUs(50)), UsText(histogram.PercentileUs(99)),
                           UsText(histogram.max_us)});
    return row;
  };
  for (const auto& [key, figures] : report.latencies.series) {
    const std::string resource = ResourceCell(report, std::get<0>(key), figures.resource_name);
    const std::string& event = std::get<1>(key);
    if (figures.count > 0) {
      table.Add(with_percentiles(
          with_percentiles(
              {resource, event, format::CountText(figures.count), format::CountText(figures.slow)},
              figures.delay),
          figures.cost));
    }
    if (!figures.buckets.empty()) shares.Add({resource, event, BucketShares(figures)});
    for (const auto& [name, span] : figures.spans) {
      spans.Add(with_percentiles({resource, event, name, format::CountText(span.count)}, span));
    }
  }
  out << "\nLatency"
      << (report.events_chosen() ? " of all events, whatever their verdict or tags" : "") << '\n';
  table.Print(out);
  if (!shares.Lines().empty()) shares.Print(out << "\nWhere the cost went\n");
  if (spans.Lines().size() > 1) spans.Print(out << "\nSpans\n");
}

void PrintCounters(const Report& report, std::ostream& out) {
  TextTable table("rlll");
  for (const auto& [key, figures] : report.latencies.series) {
    for (const RecordedEvents* recorded : {&figures.slow_records, &figures.profile_records}) {
      std::vector<std::string> values;
      for (const auto& [name, mean] : recorded->metrics) {
        const auto typical = figures.typical_metrics.find(name);
        values.push_back(name + " " + NumberText(mean.value()));
        if (typical != figures.typical_metrics.end())
          values.back() += " (usually " + NumberText(typical->second.value()) + ")";
      }
      for (const auto& [name, mean] : recorded->counters) {
        values.push_back(name + " " + CounterText(name, mean.value()));
      }
      constexpr std::size_t kPerLine = 4;
      for (std::size_t i = 0; i < values.size(); i += kPerLine) {
        const auto first = values.begin() + static_cast<std::ptrdiff_t>(i);
        const std::string line = absl::StrJoin(
            first, first + static_cast<std::ptrdiff_t>(std::min(kPerLine, values.size() - i)),
            ", ");
        if (i > 0) {
          table.Add({"", "", "", line});
          continue;
        }
        table.Add({ResourceCell(report, std::get<0>(key), figures.resource_name), std::get<1>(key),
                   format::CountText(recorded->count) +
                       (recorded == &figures.slow_records ? " slow" : " profiled"),
                   line});
      }
    }
  }
  if (!table.Lines().empty())
    table.Print(out << "\nCounters, as the mean of the events with a record\n");
}

}  // namespace

void RenderText(const Report& report, std::size_t top, std::ostream& out) {
  out << "Findings\n";
  for (const std::string& finding : Findings(report))
    out << "  " << format::Printable(finding) << '\n';
  PrintGroups(report.groups, top, out);
  PrintIncidents(report, top, out);
  PrintProcesses(report.overview.processes, top, out);
  PrintLatencies(report, out);
  PrintFlows(report.flows, out);
  PrintCounters(report, out);
}

}  // namespace dwell::review
