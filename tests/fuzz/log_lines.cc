// Takes lines through every analyser and every renderer.

#include <nlohmann/json.hpp>
#include <sstream>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "review/analyse/lookup.h"
#include "review/analyse/pipeline.h"
#include "review/analyse/unfinished.h"
#include "review/read/line_parser.h"
#include "review/render/chrome_trace.h"
#include "review/render/diff_text.h"
#include "review/render/event_text.h"
#include "review/render/flow_text.h"
#include "review/render/hotspots_text.h"
#include "review/render/otlp_spans.h"
#include "review/render/page/report_html.h"
#include "review/render/report.h"
#include "tests/fuzz/targets.h"

namespace dwell::fuzz {
namespace {

struct EveryRecord {
  void Add(const auto& record) { otlp.Add(&record); }

  review::OtlpSpans otlp{""};
};

template <typename... Tables>
void Fold(const std::string& text, review::LineParser& parser, Tables&... tables) {
  for (std::string line : std::vector<std::string>(absl::StrSplit(text, '\n'))) {
    const std::size_t size = line.size();
    line.append(review::kLinePadding, ' ');
    const review::ParsedLine parsed = parser.Parse({line.data(), size});
    RequirePrintable(parsed.fault);
    if (!parsed.record) continue;
    std::visit([&](const auto* kind) { (review::AddIfWanted(tables, *kind, true), ...); },
               *parsed.record);
  }
}

}  // namespace

void LogLines(const std::string& text) {
  using namespace review;
  static LineParser parser(Detail::kOfAll);

  PageTables tables_of_page;
  CodeTimes code;
  Tracks tracks(5);
  Lookup lookup;
  Groups groups("topic");
  EveryRecord spans;
  // Without slashes, no input has the symbolizer open a real file.
  const Report report = Report::Of({}, 5, [&](auto&... tables) {
    Fold(absl::StrReplaceAll(text, {{"/", "|"}}), parser, tables..., tables_of_page, code, tracks,
         lookup, groups, spans);
    return ReadOutcome();
  });
  Symbolizer symbolizer({});
  const Hotspots hotspots = Hotspots::From(code, symbolizer);

  std::ostringstream terminal;
  RenderText(report, 4, terminal);
  RenderDiff({report.latencies, report.latencies}, {report.flows, report.flows}, report.resources,
             terminal);
  RenderHotspotTable(hotspots, 4, terminal);
  RenderHotspotCsv(hotspots, terminal);
  RenderFoldedStacks(hotspots, terminal);
  PrintGroups(groups, 4, terminal);
  if (const std::optional<Record> record = parser.ParseKept(lookup.json)) {
    if (const auto* flow = GetIf<format::SlowFlowRecord>(*record)) {
      RenderFlow(*flow, FlowLinks::Of(*flow), terminal);
    } else {
      RenderEvent(*record, {true}, symbolizer, terminal);
    }
  }
  RequirePrintable(absl::StrReplaceAll(terminal.str(), {{"\r\n", "\n"}}));  // CSV rows end so.

  std::ostringstream json;
  RenderJson(report, 4, json);
  Require(nlohmann::json::accept(json.str()), "the report is JSON", json.str());
  json.str("");
  RenderChromeTrace(tracks, report.overview, report.resources, std::nullopt, json);
  Require(nlohmann::json::accept(json.str()), "the trace is JSON", json.str());

  const std::string request = OtlpSpans::Request(spans.otlp.Take());
  Require(nlohmann::json::accept(request), "the spans are JSON", request);

  std::ostringstream page;
  RenderHtml(report, tables_of_page, {}, symbolizer, page);
  Require(page.str().find("<injected") == std::string::npos, "input stays text on a page",
          page.str());
}

}  // namespace dwell::fuzz
