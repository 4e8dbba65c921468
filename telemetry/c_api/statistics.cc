// The C API's snapshots and Prometheus text.

#include <cstdlib>
#include <cstring>
#include <deque>
#include <limits>
#include <memory>

#include "dwell/snapshot.h"
#include "telemetry/c_api/boundary.h"

namespace dwell::c_api {
namespace {

constexpr double kNoFigure = std::numeric_limits<double>::quiet_NaN();

// A dwell_snapshot, and the storage that it points into.
class OwnedSnapshot : public dwell_snapshot {
 public:
  explicit OwnedSnapshot(Snapshot source) : dwell_snapshot{}, source_(std::move(source)) {
    for (const EventStats& stats : source_.events) events_.push_back(View(stats));
    events = events_.data();
    event_count = events_.size();
    for (const FlowStats& stats : source_.flows) flows_.push_back(View(stats));
    flows = flows_.data();
    flow_count = flows_.size();
    for (const KeyStats& key : source_.keys)
      keys_.push_back({key.key.c_str(), key.name.c_str(), key.of_flows, key.count, key.slow,
                       key.error, View("time", key.time)});
    keys = keys_.data();
    key_count = keys_.size();
    const Health& from = source_.health;
    health = {.slow_written = from.slow_written,
              .slow_suppressed = from.slow_suppressed,
              .slow_dropped = from.slow_dropped,
              .profile_written = from.profile_written,
              .profile_dropped = from.profile_dropped,
              .lines_dropped = from.lines_dropped,
              .clock_anomalies = from.clock_anomalies,
              .unrecorded = from.unrecorded,
              .too_deep = from.too_deep,
              .abandoned = from.abandoned,
              .tags_dropped = from.tags_dropped,
              .names_refused = from.names_refused,
              .memory_bytes = from.memory_bytes,
              .descriptors = from.descriptors,
              .reentered = from.reentered,
              .flows_unended = from.flows_unended,
              .left_open = from.left_open,
              .hook_calls_lost = from.hook_calls_lost,
              .dumps_lost = from.dumps_lost};
  }

 private:
  dwell_distribution View(const char* name, const Distribution& from) {
    std::vector<dwell_bin>& bins = bins_.emplace_back();
    for (const Distribution::Bin& bin : from.bins) bins.push_back({bin.mid_us, bin.count});
    return {.name = name,
            .count = from.count,
            .total_us = from.total_us,
            .min_us = from.min_us.value_or(kNoFigure),
            .mean_us = from.mean_us.value_or(kNoFigure),
            .max_us = from.max_us.value_or(kNoFigure),
            .bins = bins.data(),
            .bin_count = bins.size()};
  }

  const dwell_distribution* View(const std::map<std::string, Distribution>& named) {
    std::vector<dwell_distribution>& views = distributions_.emplace_back();
    for (const auto& [name, from] : named) views.push_back(View(name.c_str(), from));
    return views.data();
  }

  dwell_event_stats View(const EventStats& stats) {
    std::vector<dwell_counter_total>& counters = counters_.emplace_back();
    for (const auto& [name, total] : stats.counts) counters.push_back({name.c_str(), total});
    return {.resource = stats.resource,
            .event = stats.event.c_str(),
            .count = stats.count,
            .slow = stats.slow,
            .delay = View("delay", stats.delay),
            .cost = View("cost", stats.cost),
            .buckets = View(stats.buckets),
            .bucket_count = stats.buckets.size(),
            .spans = View(stats.spans),
            .span_count = stats.spans.size(),
            .counters = counters.data(),
            .counter_count = counters.size(),
            .resource_name = stats.resource_name.c_str()};
  }

  dwell_flow_stats View(const FlowStats& stats) {
    std::vector<dwell_distribution>& delays = distributions_.emplace_back();
    std::vector<dwell_distribution>& costs = distributions_.emplace_back();
    for (const auto& [name, stage] : stats.stages) {
      delays.push_back(View(name.c_str(), stage.delay));
      costs.push_back(View(name.c_str(), stage.cost));
    }
    return {stats.flow.c_str(),
            stats.count,
            stats.slow,
            stats.unended,
            View("total", stats.total),
            View("tail", stats.tail),
            delays.data(),
            costs.data(),
            costs.size(),
            View(stats.waits),
            stats.waits.size()};
  }

  const Snapshot source_;
  std::vector<dwell_event_stats> events_;
  std::vector<dwell_flow_stats> flows_;
  std::vector<dwell_key_stats> keys_;
  std::deque<std::vector<dwell_bin>> bins_;
  std::deque<std::vector<dwell_distribution>> distributions_;
  std::deque<std::vector<dwell_counter_total>> counters_;
};

dwell_snapshot* NewSnapshot(const ProfileManager* profile, dwell_period period) noexcept {
  if (period != DWELL_PERIOD_LIFETIME && period != DWELL_PERIOD_WINDOW) return nullptr;
  const Period known = period == DWELL_PERIOD_WINDOW ? Period::kWindow : Period::kLifetime;
  std::unique_ptr<OwnedSnapshot> snapshot;
  Contained([&] {
    snapshot = std::make_unique<OwnedSnapshot>(profile != nullptr ? TakeSnapshot(*profile, known)
                                                                  : TakeSnapshot(known));
  });
  return snapshot.release();
}

}  // namespace

#pragma GCC visibility push(default)  // In a namespace, GCC forgets what the header said.
extern "C" {

dwell_snapshot* dwell_take_snapshot(dwell_period period) { return NewSnapshot(nullptr, period); }

dwell_snapshot* dwell_resource_take_snapshot(int resource, dwell_period period) {
  return NewSnapshot(&ProfileManager::Get(resource), period);
}

void dwell_snapshot_free(dwell_snapshot* snapshot) { delete static_cast<OwnedSnapshot*>(snapshot); }

double dwell_percentile_us(const dwell_distribution* distribution, double percent) {
  if (distribution == nullptr || distribution->bins == nullptr) return kNoFigure;
  double figure = kNoFigure;
  Contained([&] {
    Distribution copy{.count = distribution->count,
                      .min_us = distribution->min_us,
                      .max_us = distribution->max_us};
    copy.bins.reserve(distribution->bin_count);
    for (std::size_t i = 0; i < distribution->bin_count; ++i) {
      copy.bins.push_back({distribution->bins[i].mid_us, distribution->bins[i].count});
    }
    figure = copy.PercentileUs(percent).value_or(kNoFigure);
  });
  return figure;
}

char* dwell_prometheus_text() {
  char* text = nullptr;
  Contained([&] { text = strdup(PrometheusText().c_str()); });
  return text;
}

void dwell_text_free(char* text) { std::free(text); }

}  // extern "C"
#pragma GCC visibility pop
}  // namespace dwell::c_api
