// Writes the page in page/, with the tables as JSON. Its scripts put text only into text nodes.
//
// The scripts never see a record: they get figures that are taken from the records' structs, under
// keys of the page's own. A browser test checks that they read exactly the keys that are written.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/strings/str_replace.h"
#include "page_text.h"
#include "review/read/line_parser.h"
#include "review/render/event_parts.h"
#include "review/render/process_rows.h"
#include "review/render/report.h"
#include "review/render/text_table.h"
#include "telemetry/format/json_writer.h"

namespace dwell::review {
namespace {

constexpr std::size_t kLinesOnPage = 10;
constexpr std::size_t kProcessesOnPage = 200;
constexpr std::size_t kStacksOnPage = 5000;
// The curves run to p99.999, with this many points for each nine.
constexpr int kCurveNines = 5;
constexpr int kPointsPerNine = 10;

class PageData {
 public:
  PageData(std::string& out, Symbolizer& symbolizer) : json_(out), symbolizer_(symbolizer) {}

  void Write(const Report& report, const HeatMap& heat, const Hotspots& hotspots) {
    json_.Object([&] {
      Totals(report);
      json_.Object("heat", [&] { Heat(heat); });
      List("incidents", report.incidents, [&](const Incident& each) { OneIncident(each); });
      List("series", report.latencies.series,
           [&](const auto& each) { Series(each.first, each.second); });
      Code(hotspots);
      ProcessList(report.overview.processes);
      Texts("warnings", symbolizer_.warnings());
    });
  }

 private:
  // Escapes stay visible, as they do in a terminal.
  void Text(std::string_view key, std::string_view text) {
    json_.Field(key, format::Printable(text));
  }

  void Texts(std::string_view key, const std::vector<std::string>& texts) {
    json_.Array(key, [&] {
      for (const std::string& text : texts) json_.Value(format::Printable(text));
    });
  }

  template <typename Items, typename Fill>
  void List(std::string_view key, const Items& items, const Fill& fill) {
    json_.Array(key, [&] {
      for (const auto& item : items) json_.Object([&] { fill(item); });
    });
  }

  void Totals(const Report& report) {
    const Overview& overview = report.overview;
    Texts("findings", Findings(report));
    if (overview.first_time_us <= overview.last_time_us)
      json_.Field("from", overview.first_time_us).Field("to", overview.last_time_us);
    if (overview.summaries > 0) json_.Field("events", report.all_events());
    json_.Field("slow", report.slow_events());
    json_.Field("records", overview.slow_records).Field("chosen", report.events_chosen());
    json_.Object("verdicts", [&] {
      for (std::size_t i = 0; i < overview.verdicts.size(); ++i)
        json_.Field(format::kVerdictNames[i], overview.verdicts[i]);
    });
  }

  void Grid(std::string_view key, const TimeGrid& grid) {
    List(key, grid.columns(), [&](const auto& entry) {
      json_.Field("from", entry.second.from_us).Field("to", entry.second.to_us);
      json_.Object("rows", [&] {
        for (const auto& [row, count] : entry.second.rows) json_.Field(std::to_string(row), count);
      });
    });
  }

  void Heat(const HeatMap& heat) {
    json_.Field("lowest", TimeGrid::RowStartUs(0)).Field("perDoubling", TimeGrid::kRowsPerDoubling);
    Grid("cost", heat.cost);
    Grid("delay", heat.delay);
    json_.Object("slow", [&] {
      for (const auto& [verdict, grid] : heat.slow)
        Grid(format::NameOf(verdict, format::kVerdictNames), grid);
    });
  }

  void OneIncident(const Incident& incident) {
    const KeptEvent& head = *incident.head;
    Text("id", head.IdText());
    Text("host", head.host);
    Text("event", head.event);
    Text("why", !incident.fate ? head.why
                               : fmt::format("{}; it {}{}{}", head.why, FateText(*incident.fate),
                                             head.tags.empty() ? "" : "; ", head.tags));
    json_.Field("time", head.time_us).Field("flows", incident.flows);
    Text("resource", head.is_flow() ? "" : ResourceText(head.resource, head.resource_name));
    json_.Field("verdict", incident.label());
    json_.Field("took", incident.lasted_us).Field("delay", head.delay_us);
    json_.Field("cost", head.cost_us).Field("victims", incident.victims);
    json_.Field("victimDelay", incident.max_delay_us);
    const std::optional<Record> record = parser_.ParseKept(head.json);
    if (const auto* event = record ? GetIf<format::SlowRecord>(*record) : nullptr)
      json_.Object("detail", [&] { Breakdown(*event); });
  }

  // To six digits, which is all that the page can show.
  void Figure(std::string_view key, std::optional<double> us) { json_.Field(key, us); }

  void Breakdown(const format::SlowRecord& event) {
    Figure("usualDelay", event.typical.delay.p50_us);
    Figure("usualCost", event.typical.cost.p50_us);
    Figure("nested", event.nested_us);
    Figure("other", event.other_us);
    List("buckets", LongestFirst(event.buckets), [&](const auto& bucket) {
      Text("name", bucket.first);
      Text("site", SiteText(bucket.second, symbolizer_));
      Figure("us", bucket.second.total_us);
      Figure("usual",
             ValueOf(event.typical.buckets, bucket.first).value_or(format::Percentiles()).p50_us);
    });
    Figure("onCpu", event.thread.cpu_us);
    Figure("runqueue", event.thread.runqueue_us);
    Figure("blocked", event.thread.blocked_us);

    std::vector<std::pair<std::string, std::string>> facts(event.tags.begin(), event.tags.end());
    if (!event.thread_name.empty()) facts.emplace_back("thread", event.thread_name);
    for (const auto& [name, bucket] : event.buckets) {
      if (!bucket.label.empty()) facts.emplace_back("longest " + std::string(name), bucket.label);
    }
    const std::optional<format::Wait>& wait = event.gathered.wait;
    if (wait && !wait->syscall.empty()) facts.emplace_back("system call", wait->syscall);
    if (wait && !wait->wchan.empty()) facts.emplace_back("in the kernel", wait->wchan);
    for (const auto& [name, value, usual] : MetricsOf(event))
      facts.emplace_back(name, NumberText(value) + ", usually " + NumberText(usual));
    for (const auto& [name, value] : event.counts) facts.emplace_back(name, NumberText(value));
    for (const auto& [name, value] : CountersOf(event))
      facts.emplace_back(name, CounterText(name, value));
    if (event.counters_window_us)
      facts.emplace_back("the counters' window", UsText(event.counters_window_us));
    for (const auto& [gatherer, why] : event.gathered.missing)
      facts.emplace_back("missing: " + std::string(gatherer), why);
    List("facts", facts, [&](const auto& fact) {
      Text("name", fact.first);
      Text("value", fact.second);
    });
    const std::vector<NamedStack> stacks = CommonestStacks(event.gathered, symbolizer_);
    if (!stacks.empty()) Texts("stack", stacks[0].frames);
  }

  void Curve(std::string_view key, const Histogram& histogram) {
    json_.Object(key, [&] {
      json_.Field("p50", histogram.PercentileUs(50)).Field("p99", histogram.PercentileUs(99));
      json_.Field("max", histogram.max_us);
      List("curve", CurvePoints(histogram),
           [&](const auto& point) { json_.Field("nines", point.first).Field("us", point.second); });
    });
  }

  // A curve stops at the maximum: there are too few events to say more.
  static std::vector<std::pair<double, double>> CurvePoints(const Histogram& histogram) {
    std::vector<std::pair<double, double>> points;
    for (int step = 3; step <= kCurveNines * kPointsPerNine; ++step) {
      const double nines = 1.0 * step / kPointsPerNine;
      const double beyond = std::pow(10, -nines);
      if (const auto us = histogram.PercentileUs(100 * (1 - beyond)))
        points.emplace_back(nines, *us);
      if (beyond * static_cast<double>(histogram.count) < 1) break;
    }
    return points;
  }

  void Series(const SeriesKey& key, const SeriesFigures& figures) {
    Text("event", std::get<1>(key));
    Text("resource", ResourceText(std::get<0>(key), figures.resource_name));
    json_.Field("count", figures.count);
    json_.Field("slow", figures.slow).Field("total", figures.cost.total_us.value());
    Curve("delay", figures.delay);
    Curve("cost", figures.cost);
    List("buckets", figures.buckets, [&](const auto& bucket) {
      Text("name", bucket.first);
      json_.Field("us", bucket.second.total_us.value());
    });
  }

  void ProcessList(const Processes& processes) {
    json_.Field("processTotal", processes.exits.size() + processes.unmeasured.size());
    List("processes", ProcessRows(processes, kProcessesOnPage), [&](const ProcessRow& row) {
      json_.Field("pid", row.process->pid).Field("time", row.process->time_us);
      Text("program", row.process->program);
      Text("host", row.process->host);
      Text("outcome", row.outcome);
      Text("why", row.why);
    });
  }

  void Code(const Hotspots& hotspots) {
    json_.Field("codeTotal", hotspots.total_us);
    List("lines", std::span(hotspots.lines).first(std::min(kLinesOnPage, hotspots.lines.size())),
         [&](const Hotspot& spot) {
           Text("file", format::BaseName(spot.place.file));
           Text("function", spot.place.function);
           json_.Field("line", spot.place.line).Field("us", spot.total_us());
         });
    // Past the limit, a stack's time stays with its bucket.
    const double least_us = hotspots.total_us / kStacksOnPage;
    std::map<std::vector<std::string>, double> stacks;
    for (const auto& [frames, us] : hotspots.stacks)
      stacks[us >= least_us ? frames : std::vector(frames.begin(), frames.begin() + 2)] += us;
    List("stacks", stacks, [&](const auto& stack) {
      Texts("frames", stack.first);
      json_.Field("us", stack.second);
    });
  }

  format::JsonWriter json_;
  Symbolizer& symbolizer_;
  LineParser parser_{Detail::kOfEvents};
};

}  // namespace

void RenderHtml(const Report& report, const HeatMap& heat, const Hotspots& hotspots,
                Symbolizer& symbolizer, std::ostream& out) {
  std::string data;
  PageData(data, symbolizer).Write(report, heat, hotspots);
  // With no "<", nothing in the data can end its element or open a comment.
  out << kPageBeforeData << absl::StrReplaceAll(data, {{"<", "\\u003c"}}) << kPageAfterData;
}

}  // namespace dwell::review
