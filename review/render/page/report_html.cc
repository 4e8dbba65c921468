#include "review/render/page/report_html.h"

#include <set>

#include "absl/strings/str_replace.h"
#include "page_text.h"
#include "review/render/page/code_data.h"
#include "review/render/page/figure_data.h"
#include "review/render/page/flow_data.h"
#include "review/render/page/incident_data.h"
#include "review/render/page/page_writer.h"
#include "review/render/page/process_data.h"
#include "review/render/report.h"

namespace dwell::review {
namespace {

bool IsCut(const Report& report) { return report.incidents.size() >= kIncidentsOnPage; }

std::vector<Incident> IncidentsOnPage(const Report& report, const WorstOfEachKind& kinds) {
  std::vector<Incident> incidents = report.incidents;
  if (!IsCut(report)) return incidents;
  std::set<EventId> ids;
  for (const Incident& incident : incidents) ids.insert(incident.head->id);
  for (Incident& lesser : kinds.WorstFirst()) {
    // A longer one that is not listed is part of one that is.
    if (lesser.lasted_us <= report.incidents.back().lasted_us && !ids.contains(lesser.head->id))
      incidents.push_back(std::move(lesser));
  }
  return incidents;
}

void WriteSource(const PageSource& source, PageWriter& page) {
  page.Texts("logs", source.logs);
  page.Texts("binaries", source.binaries);
  page.NamesAndValues("filters", source.filters);
}

// One finding heads the page.
void WriteFindings(const Report& report, PageWriter& page) {
  const std::string scale = ScaleFinding(report);
  std::vector<std::string> findings = Findings(report);
  std::erase(findings, scale);
  page.Text("scale", scale);
  page.Texts("findings", findings);
}

void WriteTotals(const Report& report, PageWriter& page) {
  const Overview& overview = report.overview;
  page.Field("origin", page.origin_us());
  page.Field("length", overview.first_time_us <= overview.last_time_us
                           ? page.Time(overview.last_time_us)
                           : 0);
  page.Field("events", overview.summaries > 0 ? std::optional(report.all_events()) : std::nullopt);
  page.Field("slow", report.slow_events()).Field("records", overview.slow_records);
  page.Field("recordsAreFiltered", report.events_chosen());
  page.Field("incidentsCutAt",
             IsCut(report) ? std::optional(report.incidents.size()) : std::nullopt);
  page.Field("isOutside", overview.is_from_outside);
}

}  // namespace

void RenderHtml(const Report& report, const PageTables& tables, const PageSource& source,
                Symbolizer& symbolizer, std::ostream& out) {
  CodeTimes code = tables.code;
  if (report.filter.verdicts.empty()) code.AddUnfinished(report.unfinished);

  std::string data;
  PageWriter page(report, data);
  LaneWriter lanes(source.logs, tables.dumps, page);
  page.Object([&] {
    WriteSource(source, page);
    WriteFindings(report, page);
    WriteTotals(report, page);
    WriteFigures(report, tables, page);
    WriteProcesses(report.overview.processes, lanes, page);
    WriteIncidents(IncidentsOnPage(report, tables.kinds), symbolizer, lanes, page);
    WriteSlowFlows(report, tables.flows, page);
    WriteCode(code, symbolizer, page);
    page.Texts("warnings", symbolizer.warnings());
    page.WriteShared();
  });
  // With no "<", nothing in the data can end its element or open a comment.
  out << kPageBeforeData << absl::StrReplaceAll(data, {{"<", "\\u003c"}}) << kPageAfterData;
}

}  // namespace dwell::review
