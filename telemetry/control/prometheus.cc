// Prometheus's text format, version 0.0.4. docs/control.md lists the metrics.

#include <fmt/format.h>

#include <iterator>
#include <set>

#include "absl/strings/str_replace.h"
#include "telemetry/control/live_view.h"
#include "telemetry/format/text.h"

namespace dwell::internal {
namespace {

using Exemplar = SlowList::Exemplar;

// Each label ends in a comma, so labels can be joined by adding them.
std::string Label(std::string_view name, std::string_view value) {
  return fmt::format(
      "{}=\"{}\",", name,
      absl::StrReplaceAll(format::Printable(value), {{"\\", "\\\\"}, {"\"", "\\\""}}));
}

std::string LabelsOf(const EventStats& stats) {
  return Label("resource", std::to_string(stats.resource)) +
         (stats.resource_name.empty() ? "" : Label("resource_name", stats.resource_name)) +
         Label("event", stats.event);
}

class Exposition {
 public:
  Exposition(std::string_view daemon, const SlowList::Contents& slow)
      : common_(daemon.empty() ? "" : Label("daemon", daemon)), slow_(slow) {}

  void Family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    fmt::format_to(std::back_inserter(page_.text), "# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                   type);
  }

  template <typename Number>
  void Add(const std::string& labels, Number value, std::string_view suffix = "") {
    fmt::format_to(std::back_inserter(page_.text), "{} {}\n", Sample(labels, suffix), value);
  }

  // `place` leads to its exemplars, but for the bucket.
  void AddHistogram(const std::string& labels, const Distribution& distribution,
                    std::optional<Exemplar::Key> place = std::nullopt) {
    if (distribution.count == 0) return;
    auto bin = distribution.bins.begin();
    std::uint64_t count = 0;
    for (std::size_t bucket = 0; bucket <= std::size(kBoundsUs); ++bucket) {
      const bool is_last = bucket == std::size(kBoundsUs);
      for (; bin != distribution.bins.end() && (is_last || bin->mid_us <= kBoundsUs[bucket]); ++bin)
        count += bin->count;
      const std::string all =
          labels +
          (is_last ? "le=\"+Inf\"," : fmt::format("le=\"{:g}\",", kBoundsUs[bucket] / 1e6));
      Add(all, count, "_bucket");
      if (!place) continue;
      std::get<std::size_t>(*place) = bucket;
      if (const auto found = slow_.exemplars.find(*place); found != slow_.exemplars.end()) {
        const auto& [id, trace_id, us, time] = found->second;
        page_.exemplars[Sample(all, "_bucket")] =
            fmt::format(R"({{id="{}",trace_id="{}"}} {} {:.3f})", id, trace_id, us / 1e6,
                        (static_cast<double>(time.us) + us) / 1e6);
      }
    }
    Add(labels, distribution.total_us / 1e6, "_sum");
    Add(labels, distribution.count, "_count");
  }

  PrometheusPage Take() { return std::move(page_); }

 private:
  std::string Sample(const std::string& labels, std::string_view suffix) const {
    std::string all = common_ + labels;
    if (!all.empty()) all.insert(0, "{").back() = '}';
    return fmt::format("{}{}{}", name_, suffix, all);
  }

  const std::string common_;
  const SlowList::Contents& slow_;
  std::string_view name_;
  PrometheusPage page_;
};

void ExposeEvents(const std::vector<EventStats>& events, Exposition& out) {
  out.Family("dwell_event_cost_seconds", "histogram", "From a handler's begin to its end.");
  for (const EventStats& stats : events)
    out.AddHistogram(LabelsOf(stats), stats.cost,
                     {{Exemplar::kCost, stats.resource, stats.event, 0}});
  out.Family("dwell_event_delay_seconds", "histogram", "From being ready to the handler's begin.");
  for (const EventStats& stats : events)
    out.AddHistogram(LabelsOf(stats), stats.delay,
                     {{Exemplar::kDelay, stats.resource, stats.event, 0}});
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

void ExposeFlows(const std::vector<FlowStats>& flows, Exposition& out) {
  out.Family("dwell_flow_seconds", "histogram", "From a flow's begin to its end.");
  for (const FlowStats& stats : flows)
    out.AddHistogram(Label("flow", stats.flow), stats.total, {{Exemplar::kFlow, 0, stats.flow, 0}});
  out.Family("dwell_flow_part_seconds", "histogram",
             "A stage's delay or cost, a named wait, or a flow's tail.");
  for (const FlowStats& stats : flows) {
    const auto add = [&](std::string_view part, std::string_view name, const Distribution& times) {
      out.AddHistogram(Label("flow", stats.flow) + Label("part", part) + Label("name", name),
                       times);
    };
    for (const auto& [name, stage] : stats.stages) {
      add("delay", name, stage.delay);
      add("cost", name, stage.cost);
    }
    for (const auto& [name, wait] : stats.waits) add("wait", name, wait);
    add("tail", "", stats.tail);
  }
  out.Family("dwell_slow_flows_total", "counter", "Flows above their threshold.");
  for (const FlowStats& stats : flows) out.Add(Label("flow", stats.flow), stats.slow);
  out.Family("dwell_unended_flows_total", "counter", "Flows that were destroyed without End.");
  for (const FlowStats& stats : flows) out.Add(Label("flow", stats.flow), stats.unended);
}

// "(other)" is left out, since it shrinks when a key moves out of it.
void ExposeKeys(std::vector<KeyStats> keys, Exposition& out) {
  std::erase_if(keys, [](const KeyStats& stats) { return stats.name == format::kInNoBucket; });
  const auto labels = [](const KeyStats& stats) {
    return Label("key", stats.key) + Label("name", stats.name) +
           Label("of", stats.of_flows ? "flows" : "events");
  };
  // Names that differ only in what cannot be printed would give one sample twice.
  std::set<std::string> seen;
  std::erase_if(keys, [&](const KeyStats& stats) { return !seen.insert(labels(stats)).second; });
  out.Family("dwell_key_seconds", "histogram",
             "The costs of a heavy key's events, or the totals of its flows.");
  for (const KeyStats& stats : keys) out.AddHistogram(labels(stats), stats.time);
  out.Family("dwell_key_slow_total", "counter", "Those that were slow.");
  for (const KeyStats& stats : keys) out.Add(labels(stats), stats.slow);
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

PrometheusPage PrometheusText(const LiveView& view, const PrometheusQuery& query) {
  Exposition out(query.daemon, view.slow);
  ExposeEvents(view.events, out);
  if (!view.flows.empty()) ExposeFlows(view.flows, out);
  if (query.with_keys) ExposeKeys(view.keys, out);
  ExposeLevels(view, out);
  ExposeProcess(view, out);
  return out.Take();
}

}  // namespace dwell::internal
