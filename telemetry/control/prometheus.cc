// Prometheus's text format, version 0.0.4. docs/control.md lists the metrics.

#include <fmt/format.h>

#include <iterator>
#include <set>

#include "absl/strings/str_replace.h"
#include "telemetry/control/live_view.h"
#include "telemetry/format/text.h"

namespace dwell::internal {
namespace {

constexpr double kBoundsUs[] = {1,   2.5, 5,     1e1, 2.5e1, 5e1,   1e2, 2.5e2, 5e2,   1e3, 2.5e3,
                                5e3, 1e4, 2.5e4, 5e4, 1e5,   2.5e5, 5e5, 1e6,   2.5e6, 5e6, 1e7};

// Each label ends in a comma, so labels can be joined by adding them.
std::string Label(std::string_view name, std::string_view value) {
  return fmt::format(
      "{}=\"{}\",", name,
      absl::StrReplaceAll(format::Printable(value), {{"\\", "\\\\"}, {"\"", "\\\""}}));
}

std::string LabelsOf(const EventStats& stats) {
  return Label("resource", std::to_string(stats.resource)) + Label("event", stats.event);
}

class Exposition {
 public:
  explicit Exposition(std::string_view daemon)
      : common_(daemon.empty() ? "" : Label("daemon", daemon)) {}

  void Family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    fmt::format_to(std::back_inserter(text_), "# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  }

  template <typename Number>
  void Add(const std::string& labels, Number value, std::string_view suffix = "") {
    std::string all = common_ + labels;
    if (!all.empty()) all.insert(0, "{").back() = '}';
    fmt::format_to(std::back_inserter(text_), "{}{}{} {}\n", name_, suffix, all, value);
  }

  void AddHistogram(const std::string& labels, const Distribution& distribution) {
    if (distribution.count == 0) return;
    auto bin = distribution.bins.begin();
    std::uint64_t count = 0;
    for (const double bound_us : kBoundsUs) {
      for (; bin != distribution.bins.end() && bin->mid_us <= bound_us; ++bin) count += bin->count;
      Add(labels + fmt::format("le=\"{:g}\",", bound_us / 1e6), count, "_bucket");
    }
    Add(labels + "le=\"+Inf\",", distribution.count, "_bucket");
    Add(labels, distribution.total_us / 1e6, "_sum");
    Add(labels, distribution.count, "_count");
  }

  std::string Take() { return std::move(text_); }

 private:
  const std::string common_;
  std::string_view name_;
  std::string text_;
};

void ExposeEvents(const std::vector<EventStats>& events, Exposition& out) {
  out.Family("dwell_event_cost_seconds", "histogram", "From a handler's begin to its end.");
  for (const EventStats& stats : events) out.AddHistogram(LabelsOf(stats), stats.cost);
  out.Family("dwell_event_delay_seconds", "histogram", "From being ready to the handler's begin.");
  for (const EventStats& stats : events) out.AddHistogram(LabelsOf(stats), stats.delay);
  out.Family("dwell_span_seconds", "histogram", "Durations that outlive an event.");
  for (const EventStats& stats : events) {
    for (const auto& [name, span] : stats.spans) {
      out.AddHistogram(LabelsOf(stats) + Label("span", name), span);
    }
  }
  out.Family("dwell_bucket_seconds_total", "counter", "Each bucket's part of the cost.");
  for (const EventStats& stats : events) {
    for (const auto& [name, bucket] : stats.buckets) {
      out.Add(LabelsOf(stats) + Label("bucket", name), bucket.total_us / 1e6);
    }
  }
  out.Family("dwell_counted_total", "counter",
             "What the host counted in its events, leaving out negative counts.");
  for (const EventStats& stats : events) {
    for (const auto& [name, amount] : stats.counts) {
      const auto subtracted = stats.counts_subtracted.find(name);
      out.Add(LabelsOf(stats) + Label("counter", name),
              static_cast<std::uint64_t>(amount) +
                  (subtracted != stats.counts_subtracted.end() ? subtracted->second : 0));
    }
  }
  out.Family("dwell_subtracted_total", "counter",
             "What the events with a negative count took off.");
  for (const EventStats& stats : events) {
    for (const auto& [name, amount] : stats.counts_subtracted)
      out.Add(LabelsOf(stats) + Label("counter", name), amount);
  }
  out.Family("dwell_unmeasured_seconds_total", "counter",
             "Time that may have been idle or stalled.");
  for (const EventStats& stats : events) out.Add(LabelsOf(stats), stats.unmeasured_us / 1e6);
  out.Family("dwell_slow_events_total", "counter", "Events above their threshold.");
  for (const EventStats& stats : events) out.Add(LabelsOf(stats), stats.slow);
}

void ExposeLevels(const LiveView& view, Exposition& out) {
  std::set<int> resources;
  out.Family("dwell_threshold_seconds", "gauge", "Delay plus cost above this is slow.");
  for (const EventStats& stats : view.events) {
    resources.insert(stats.resource);
    out.Add(LabelsOf(stats),
            format::InUs(view.settings.ThresholdOf(stats.resource, stats.event)).value / 1e6);
  }
  if (resources.empty()) resources.insert(0);  // A daemon that has always been off should say so.
  out.Family("dwell_mode", "gauge", "1 for the mode that a resource is in.");
  for (const int resource : resources) {
    for (const std::string_view mode : format::kModeNames) {
      out.Add(Label("resource", std::to_string(resource)) + Label("mode", mode),
              int{mode == format::NameOf(view.settings.ModeOf(resource), format::kModeNames)});
    }
  }
}

void ExposeProcess(const LiveView& view, Exposition& out) {
  out.Family("dwell_slow_records_total", "counter", "Slow events that got a record, by verdict.");
  for (std::size_t i = 0; i < view.slow.verdicts.size(); ++i) {
    out.Add(Label("verdict", format::kVerdictNames[i]), view.slow.verdicts[i]);
  }
  out.Family("dwell_backlog_seconds_total", "counter", "Time in which a loop was not catching up.");
  out.Add("", view.slow.backlog_us / 1e6);
  out.Family("dwell_losses_total", "counter", "What dwell could not measure or keep.");
  for (std::size_t i = 0; i < format::kHealthNames.size(); ++i) {
    if (!format::kHealthNames[i].ends_with("_written"))
      out.Add(Label("cause", format::kHealthNames[i]), view.health.counts[i]);
  }
  out.Family("dwell_oldest_running_event_seconds", "gauge", "0 while no event is running.");
  out.Add("", view.oldest_running_us / 1e6);
  out.Family("dwell_mapped_bytes", "gauge", "Memory in use under dwell's limit.");
  out.Add("", view.health.memory_bytes);
  out.Family("dwell_descriptors", "gauge", "Descriptors that dwell holds open.");
  out.Add("", view.health.descriptors);
}

}  // namespace

std::string PrometheusText(const LiveView& view, std::string_view daemon) {
  Exposition out(daemon);
  ExposeEvents(view.events, out);
  ExposeLevels(view, out);
  ExposeProcess(view, out);
  return out.Take();
}

}  // namespace dwell::internal
