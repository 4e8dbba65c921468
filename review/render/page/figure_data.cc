#include "review/render/page/figure_data.h"

#include <algorithm>
#include <cmath>

namespace dwell::review {
namespace {

constexpr std::size_t kHostsOnPage = 500;
constexpr std::size_t kSeriesOnPage = 300;
constexpr std::size_t kSpansOfSeries = 20;
constexpr std::size_t kFlowTypesOnPage = 50;
constexpr std::size_t kPartsOfFlow = 40;
constexpr std::size_t kKeyTypesOnPage = 16;
constexpr std::size_t kKeysOfType = 25;
// The tables' own limits keep well below this, unless one step of time has too many slices.
constexpr std::size_t kSlicesOnPage = 20'000;
// The curves run to p99.999, with this many points for each nine.
constexpr int kCurveNines = 5;
constexpr int kPointsPerNine = 10;

class FigureWriter {
 public:
  FigureWriter(const Report& report, const PageTables& tables, PageWriter& page)
      : report_(report), tables_(tables), page_(page) {}

  void Write() {
    page_.Field("lowestUs", Slice::kLowestUs).Field("rowsPerDoubling", Slice::kRowsPerDoubling);
    page_.Field("pointsPerNine", kPointsPerNine);
    page_.Object("overall", [&] {
      Slices("delay", tables_.heat.overall.Of({Quantity::kDelay, 0, "", ""}));
      Slices("cost", tables_.heat.overall.Of({Quantity::kCost, 0, "", ""}));
    });
    HostRows();
    page_.ListFirst("slowRecords", tables_.heat.slow.figures(), kSlicesOnPage,
                    "kinds of slow record, in the chart", [&](const auto& entry) {
                      page_.Text("event", std::get<2>(entry.first));
                      page_.Text("verdict", std::get<3>(entry.first));
                      Slices("slices", entry.second);
                    });
    SeriesRows();
    page_.ListFirst("flowTypes", report_.flows.types, kFlowTypesOnPage, "types of flow",
                    [&](const auto& entry) { FlowType(entry.first, entry.second); });
    page_.ListFirst("keyTypes", tables_.keys.types(), kKeyTypesOnPage, "types of key",
                    [&](const auto& entry) {
                      page_.Text("name", entry.first);
                      Keys("ofEvents", Quantity::kEventKey, entry.second);
                      Keys("ofFlows", Quantity::kFlowKey, entry.second);
                    });
  }

 private:
  // Counts in order of row. A negative number skips that many rows.
  void Rows(const Slice& slice) {
    int skipped = slice.first_row;
    for (const std::uint64_t count : slice.rows) {
      if (count > 0 && skipped > 0) page_.Value(-skipped);
      if (count > 0) page_.Value(count);
      skipped = count > 0 ? 0 : skipped + 1;
    }
  }

  void OneSlice(std::string_view host, const Slice& slice) {
    page_.Value(page_.Name(host)).Value(page_.Time(slice.from_us)).Value(page_.Time(slice.to_us));
    page_.Value(slice.count).Value(slice.slow).Value(slice.total_us.value()).Value(slice.max_us);
    page_.Array([&] { Rows(slice); });
    page_.Array([&] { Buckets(slice.buckets_us, [](const ExactSum& us) { return us.value(); }); });
  }

  // A name and a time, in turn.
  template <typename Value, typename UsOf>
  void Buckets(const ByName<Value>& buckets, const UsOf& us_of) {
    for (const auto& [name, value] : buckets) page_.Value(page_.Name(name)).Value(us_of(value));
  }

  // All of a figure's slices or else null, since some of them would add up to a wrong figure.
  void Slices(std::string_view key, const TimeSlices::ByHost& hosts) {
    std::size_t count = 0;
    for (const auto& [host, steps] : hosts) count += steps.size();
    if (slices_ + count > kSlicesOnPage) {
      page_.LeaveOut(1, "figures by host and time, which are unknown within a selection");
      page_.Field(key, std::nullopt);
      return;
    }
    slices_ += count;
    page_.Array(key, [&] {
      for (const auto& host : hosts) {
        for (const auto& step : host.second)
          page_.Array([&] { OneSlice(host.first, step.second); });
      }
    });
  }

  void Measure(std::string_view key, const Histogram& whole, std::uint64_t slow,
               const TimeSlices::ByHost& slices) {
    page_.Object(key, [&] {
      page_.Field("count", whole.count).Field("slow", slow).Field("total", whole.total_us.value());
      page_.Field("p50", whole.PercentileUs(50)).Field("p99", whole.PercentileUs(99));
      page_.Field("max", whole.max_us);
      Slices("slices", slices);
    });
  }

  // Point i is the percentile with i / kPointsPerNine nines. A curve stops at the maximum: there
  // are too few events to say more.
  void Curve(std::string_view key, const Histogram& histogram) {
    page_.Array(key, [&] {
      for (int point = 0; point <= kCurveNines * kPointsPerNine; ++point) {
        const double beyond = std::pow(10, -1.0 * point / kPointsPerNine);
        if (const auto us = histogram.PercentileUs(100 * (1 - beyond))) page_.Value(*us);
        if (beyond * static_cast<double>(histogram.count) < 1) break;
      }
    });
  }

  void HostRows() {
    ByName<const HostFigures*> hosts;
    const HostFigures without_summaries;
    for (const auto& [key, run] : report_.overview.runs) {
      if (run.has_events) hosts[std::get<0>(key)] = &without_summaries;
    }
    for (const auto& [name, figures] : tables_.hosts.figures) hosts[name] = &figures;

    page_.ListFirst("hosts", hosts, kHostsOnPage, "hosts, in their table", [&](const auto& host) {
      // A lone host's slices would repeat the overall ones.
      const auto slices = [&](Quantity quantity) {
        const TimeSlices::ByHost& all = tables_.heat.by_host.Of({quantity, 0, "", ""});
        TimeSlices::ByHost own;
        if (const auto found = all.find(host.first); found != all.end() && hosts.size() > 1)
          own.insert(*found);
        return own;
      };
      page_.Text("name", host.first);
      Measure("delay", host.second->delay, 0, slices(Quantity::kDelay));
      Measure("cost", host.second->cost, host.second->slow, slices(Quantity::kCost));
    });
  }

  void SeriesRows() {
    using Entry = decltype(report_.latencies.series)::value_type;
    std::vector<const Entry*> series;
    for (const Entry& entry : report_.latencies.series) series.push_back(&entry);
    if (series.size() > kSeriesOnPage) {
      std::ranges::stable_sort(series, std::greater(),
                               [](const Entry* entry) { return entry->second.cost.max_us; });
    }
    page_.ListFirst("series", series, kSeriesOnPage, "rows of percentiles, with the least cost",
                    [&](const Entry* entry) { Series(entry->first, entry->second); });
  }

  void Series(const SeriesKey& key, const SeriesFigures& figures) {
    const std::int64_t resource = std::get<0>(key);
    const std::string& event = std::get<1>(key);
    const TimeSlices& slices = tables_.heat.by_series;
    page_.Text("id", std::to_string(resource) + ":" + event);
    page_.Text("event", event);
    page_.Resource(resource, figures.resource_name);
    Measure("delay", figures.delay, 0, slices.Of({Quantity::kDelay, resource, event, ""}));
    Measure("cost", figures.cost, figures.slow, slices.Of({Quantity::kCost, resource, event, ""}));
    page_.Object("curves", [&] {
      Curve("delay", figures.delay);
      Curve("cost", figures.cost);
    });
    page_.Array("buckets", [&] {
      Buckets(figures.buckets, [](const Histogram& bucket) { return bucket.total_us.value(); });
    });
    page_.ListFirst("spans", figures.spans, kSpansOfSeries, "spans", [&](const auto& span) {
      page_.Text("name", span.first);
      Measure("time", span.second, 0,
              tables_.parts.slices.Of({Quantity::kSpan, resource, event, span.first}));
    });
    page_.Array("counters", [&] {
      Counters("slow", figures.slow_records, figures.typical_metrics);
      Counters("profiled", figures.profile_records, figures.typical_metrics);
    });
  }

  void Counters(std::string_view kind, const RecordedEvents& events, const ByName<Mean>& usual) {
    for (const ByName<Mean>* means : {&events.metrics, &events.counters}) {
      for (const auto& entry : *means) {
        const auto found = usual.find(entry.first);
        page_.Object([&] {
          page_.Text("name", entry.first);
          page_.Field("of", kind).Field("events", entry.second.count);
          page_.Field("value", entry.second.value());
          page_.Field("usual", found != usual.end() ? found->second.value() : std::nullopt);
        });
      }
    }
  }

  void FlowType(const std::string& name, const FlowFigures& figures) {
    const TimeSlices& slices = tables_.parts.slices;
    std::map<const Histogram*, TimeSlices::KeyView> keys = {
        {&figures.tail, {Quantity::kFlowTail, 0, name, ""}}};
    for (const auto& [quantity, parts] : {std::pair(Quantity::kStageDelay, &figures.stage_delays),
                                          {Quantity::kStageCost, &figures.stage_costs},
                                          {Quantity::kFlowWait, &figures.waits}}) {
      for (const auto& [part, times] : *parts) keys[&times] = {quantity, 0, name, part};
    }
    page_.Text("name", name);
    Measure("time", figures.total, figures.slow, slices.Of({Quantity::kFlowTotal, 0, name, ""}));
    page_.ListFirst("parts", figures.Parts(), kPartsOfFlow, "parts of flows",
                    [&](const auto& part) {
                      page_.Text("name", part.first);
                      Measure("time", *part.second, 0, slices.Of(keys[part.second]));
                    });
  }

  void Keys(std::string_view key, Quantity quantity, const Groups& groups) {
    const auto rows = groups.Keys(quantity == Quantity::kFlowKey, kKeysOfType);
    ByName<TimeSlices::ByHost> slices;
    for (const auto& [name, row] : rows) slices.At(name);
    for (const auto& [figure, hosts] : tables_.keys.slices().figures()) {
      const auto& [its_quantity, resource, type, name] = figure;
      if (its_quantity != quantity || type != groups.key()) continue;
      const bool is_listed = slices.contains(name);
      slices.At(is_listed ? name : format::kInNoBucket) += hosts;
      page_.LeaveOut(is_listed ? 0 : 1, "keys, which count under (other)");
    }
    page_.List(key, rows, [&](const auto& row) {
      page_.Text("name", row.first);
      page_.Field("error", row.second.error);
      Measure("time", row.second.time, row.second.slow, slices.At(row.first));
    });
  }

  const Report& report_;
  const PageTables& tables_;
  PageWriter& page_;
  std::size_t slices_ = 0;
};

}  // namespace

void WriteFigures(const Report& report, const PageTables& tables, PageWriter& page) {
  FigureWriter(report, tables, page).Write();
}

}  // namespace dwell::review
