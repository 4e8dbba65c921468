#include <nlohmann/json.hpp>

#include "review/read/key_of.h"
#include "review/render/report.h"
#include "review/render/text_table.h"

namespace dwell::review {
namespace {

using Json = nlohmann::ordered_json;

Json OrNull(std::optional<double> value) {
  return value ? Json(std::round(*value * 1e6) / 1e6) : Json();
}

Json FiguresJson(const Histogram& histogram, bool with_percentiles) {
  Json json = {{"count", histogram.count},
               {"total", OrNull(histogram.total_us.value())},
               {"min", OrNull(histogram.min_us)},
               {"mean", OrNull(histogram.MeanUs())}};
  if (with_percentiles) {
    for (const auto& [name, percent] :
         {std::pair("p50", 50.0), {"p90", 90.0}, {"p99", 99.0}, {"p999", 99.9}}) {
      json[name] = OrNull(histogram.PercentileUs(percent));
    }
  }
  json["max"] = OrNull(histogram.max_us);
  return json;
}

template <typename Value>
Json ValuesJson(const ByName<Value>& table) {
  Json json = Json::object();
  for (const auto& [name, value] : table) json[name] = OrNull(value.value());
  return json;
}

Json RecordedJson(const RecordedEvents& recorded) {
  return {{"count", recorded.count},
          {"counters", ValuesJson(recorded.counters)},
          {"metrics", ValuesJson(recorded.metrics)}};
}

Json SeriesJson(const SeriesKey& key, const SeriesFigures& figures) {
  Json buckets = Json::object();
  const double cost_us = figures.cost.total_us.value();
  for (const auto& [name, bucket] : figures.buckets) {
    buckets[name] = FiguresJson(bucket, /*with_percentiles=*/false);
    buckets[name]["share"] = cost_us > 0 ? OrNull(bucket.total_us.value() / cost_us) : Json();
  }
  Json spans = Json::object();
  for (const auto& [name, span] : figures.spans)
    spans[name] = FiguresJson(span, /*with_percentiles=*/true);
  const bool summarised = figures.count > 0 || !figures.spans.empty();
  return {
      {"resource", std::get<0>(key)},
      {"resource_name", figures.resource_name.empty() ? Json() : Json(figures.resource_name)},
      {"event", std::get<1>(key)},
      {"count", summarised ? Json(figures.count) : Json()},
      {"slow", summarised ? Json(figures.slow) : Json()},
      {KeyOf(&format::SeriesFigures::delay), FiguresJson(figures.delay, /*with_percentiles=*/true)},
      {KeyOf(&format::SeriesFigures::cost), FiguresJson(figures.cost, /*with_percentiles=*/true)},
      {"buckets", buckets},
      {"spans", spans},
      {"counts", ValuesJson(figures.counts)},
      {"slow_records", RecordedJson(figures.slow_records)},
      {"profile_records", RecordedJson(figures.profile_records)},
      {"typical_metrics", ValuesJson(figures.typical_metrics)}};
}

Json FlowJson(const std::string& type, const FlowFigures& figures) {
  Json json = {{"flow", type},
               {"count", figures.count},
               {"slow", figures.slow},
               {"unended", figures.unended},
               {"slow_records", figures.slow_records},
               {"suppressed", figures.suppressed},
               {"dropped", figures.dropped},
               {"total_us", FiguresJson(figures.total, true)},
               {"stages", Json::object()},
               {"waits", Json::object()},
               {"tail_us", FiguresJson(figures.tail, true)}};
  for (const auto& [name, delay] : figures.stage_delays)
    json["stages"][name]["delay_us"] = FiguresJson(delay, true);
  for (const auto& [name, cost] : figures.stage_costs)
    json["stages"][name]["cost_us"] = FiguresJson(cost, true);
  for (const auto& [name, wait] : figures.waits) json["waits"][name] = FiguresJson(wait, true);
  return json;
}

Json GroupsJson(const Groups& groups) {
  Json json = {{"key", groups.key()}};
  for (const bool of_flows : {false, true}) {
    Json& list = json[of_flows ? "flows" : "events"] = Json::array();
    for (const auto& [name, row] : groups.Keys(of_flows, SIZE_MAX))
      list.push_back({{"name", name},
                      {"count", row.time.count},
                      {"slow", row.slow},
                      {"error", row.error},
                      {"time_us", FiguresJson(row.time, true)}});
  }
  Json& records = json["slow_records"] = Json::array();
  for (const auto& [name, row] : groups.Tags()) {
    records.push_back({{"name", name},
                       {"events", row.events},
                       {"flows", row.flows},
                       {"total_us", OrNull(row.total_us.value())},
                       {"worst_us", row.worst_us},
                       {"worst_id", row.worst_id}});
  }
  return json;
}

Json KeptJson(const KeptEvent& event) {
  return {{"id", event.IdText()}, {"time", IsoTimeText(event.time_us)},
          {"host", event.host},   {"resource", event.resource},
          {"event", event.event}, {"why", event.why}};
}

std::string_view OutcomeOf(Fate fate) {
  if (fate == Fate::kShutDown || fate == Fate::kExited) return "exited";
  return fate == Fate::kKilled ? "killed" : "unknown";
}

Json IncidentJson(const Incident& incident) {
  const KeptEvent& head = *incident.head;
  Json json = KeptJson(head);
  json.update(
      {{"verdict", format::NameOf(head.verdict, format::kVerdictNames)},
       {"took_us", incident.lasted_us},
       {KeyOf(&format::ProfileRecord::delay_us), OrNull(head.delay_us)},
       {KeyOf(&format::ProfileRecord::cost_us), head.cost_us},
       {"victims", incident.victims},
       {"max_victim_delay_us", incident.victims > 0 ? Json(incident.max_delay_us) : Json()}});
  // Read with sorted keys, so that their order in the log doesn't show.
  const nlohmann::json record =
      nlohmann::json::parse(head.json, nullptr, /*allow_exceptions=*/false);
  json["record"] = record.is_discarded() ? Json() : Json(record);
  if (incident.fate) json["outcome"] = OutcomeOf(*incident.fate);
  if (head.is_flow()) json.update({{"flow", head.event}, {"resource", Json()}});
  if (incident.flows > 0)
    json.update({{"flows", incident.flows}, {"max_flow_us", incident.max_flow_us}});
  if (incident.waiters > 0) json["waiters"] = incident.waiters;
  if (incident.paused_events > 1)
    json["paused"] = {{"events", incident.paused_events},
                      {"processes", incident.paused_runs.size()}};
  return json;
}

Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json ProcessJson(const ProcessNote& process) {
  return {{"time", IsoTimeText(process.time_us)},
          {"host", process.host},
          {"run", process.run},
          {"pid", process.pid},
          {"program", TextOrNull(process.program)},
          {"why", TextOrNull(process.why)}};
}

Json ExitJson(const ProcessExit& exit) {
  Json open_events = Json::array();
  for (const OpenEvent& open : exit.open_events) {
    open_events.push_back({{"tid", open.tid},
                           {"seq", open.seq},
                           {"event", open.event},
                           {"bucket", TextOrNull(open.bucket)},
                           {KeyOf(&format::OtherEvent::cost_us), OrNull(open.cost_us)}});
    if (!open.tags.empty()) open_events.back()["tags"] = open.tags;
  }
  Json json = ProcessJson(exit);
  json.update({{"how", exit.how},
               {"status", exit.status ? Json(*exit.status) : Json()},
               {"signal", exit.signal ? Json(*exit.signal) : Json()},
               {"failed", exit.Failed()},
               {"open_events", open_events}});
  if (exit.is_recovered) json["recovered"] = true;
  if (!exit.dump.empty()) json["dump"] = exit.dump;
  return json;
}

}  // namespace

nlohmann::ordered_json ReportJson(const Report& report, std::size_t top) {
  const Overview& overview = report.overview;
  const bool any_time = overview.first_time_us <= overview.last_time_us;
  Json json = {{"slow_events", overview.slow_records},
               {"skipped_lines", report.read.skipped_lines},
               {"suppressed", overview.suppressed},
               {"dropped", overview.dropped},
               {"events", overview.summaries > 0 ? Json(overview.events) : Json()},
               {"profile_events", overview.profile_records},
               {"profile_dropped", overview.profile_dropped},
               {"from", any_time ? Json(IsoTimeText(overview.first_time_us)) : Json()},
               {"to", any_time ? Json(IsoTimeText(overview.last_time_us)) : Json()},
               {"findings", Findings(report)},
               {"not_covered", NotCovered(report)},
               {"missing_slow_events", report.missing.slow_events},
               {"missing_events", report.missing.events},
               {"unmeasured_us", OrNull(overview.unmeasured_us.value())},
               {"verdicts", Json::object()}};
  for (std::size_t i = 0; i < overview.verdicts.size(); ++i) {
    json["verdicts"][std::string(format::kVerdictNames[i])] = overview.verdicts[i];
  }
  for (const char* list : {"runs", "unfinished", "incidents", "backlogs", "series"})
    json[list] = Json::array();
  for (const auto& [key, run] : overview.runs) {
    json["runs"].push_back({{"host", std::get<0>(key)},
                            {"run", std::get<1>(key)},
                            {"pid", run.pid != 0 ? Json(run.pid) : Json()},
                            {"program", run.program.empty() ? Json() : Json(run.program)}});
  }
  for (const Incident& stuck : report.unfinished) {
    json["unfinished"]
        .emplace_back(KeptJson(*stuck.head))
        .update({{KeyOf(&format::StuckRecord::age_us), stuck.lasted_us},
                 {"outcome", OutcomeOf(*stuck.fate)},
                 {"hang", stuck.is_hang()}});
  }
  for (const KeptEvent& backlog : report.backlogs.LongestFirst())
    json["backlogs"].emplace_back(
        KeptJson(backlog))[std::string(KeyOf(&format::BacklogRecord::length_us))] = backlog.cost_us;
  for (std::size_t i = 0; i < std::min(top, report.incidents.size()); ++i) {
    json["incidents"].push_back(IncidentJson(report.incidents[i]));
  }
  for (const auto& [key, figures] : report.latencies.series)
    json["series"].push_back(SeriesJson(key, figures));
  json["slow_flows"] = report.slow_flows();
  json["flows"] = Json::array();
  for (const auto& [type, figures] : report.flows.types)
    json["flows"].push_back(FlowJson(type, figures));
  if (!report.groups.key().empty()) json["by"] = GroupsJson(report.groups);
  json["skipped"] = report.read.skipped;
  json["warnings"] = report.read.warnings;
  for (const char* list : {"exits", "unmeasured"}) json[list] = Json::array();
  for (const ProcessExit& exit : overview.processes.exits) json["exits"].push_back(ExitJson(exit));
  for (const ProcessNote& process : overview.processes.unmeasured)
    json["unmeasured"].push_back(ProcessJson(process));
  return json;
}

void RenderJson(const Report& report, std::size_t top, std::ostream& out) {
  // In ASCII, so that nothing in a name can act on a terminal.
  out << ReportJson(report, top).dump(2, ' ', /*ensure_ascii=*/true) << '\n';
}

}  // namespace dwell::review
