// Formulas over counts. Everything here is immutable once made, cheap to copy, and safe to share
// between threads. A Catalog makes them.

#ifndef DWELL_PMU_METRICS_H_
#define DWELL_PMU_METRICS_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dwell/pmu/counters.h"
#include "dwell/pmu/event.h"
#include "dwell/pmu/export.h"

namespace dwell::pmu {

class MetricCompiler;
struct Program;

struct Metric {
  std::string name;
  std::string description;
  std::vector<std::string> groups;
  std::string formula;
  std::string threshold;  // A formula too; may be empty.
  double scale = 1;
  std::string unit;
};

struct MetricValue {
  std::optional<double> value;  // Scaled for display, in the metric's unit. Always finite.
  // Why there is none: the name of what is unknown, or empty after a division by zero.
  std::string missing;
  std::optional<bool> past_threshold;  // Empty without a threshold, or the counts that it needs.
  float running_share = 1;             // The least among its counters; below 1 it is an estimate.
};

// Some metrics, with the metrics that they use worked in and their constant conditions decided.
class DWELL_PMU_EXPORT MetricSet {
 public:
  MetricSet();

  const std::vector<Metric>& metrics() const;

  // Every event that a formula or a threshold names, as perf spells it.
  const std::vector<std::string>& inputs() const;
  // The inputs that the value of metric `index` needs.
  const std::vector<std::size_t>& Needs(std::size_t index) const;

  // One value for each metric. `counts` and their running `shares` follow inputs(), and `seconds`
  // is duration_time.
  std::vector<MetricValue> Evaluate(std::span<const std::optional<double>> counts,
                                    std::optional<double> seconds,
                                    std::span<const float> shares = {}) const;

 private:
  friend class MetricCompiler;

  std::shared_ptr<const Program> program_;
};

// What to count, and what to work out from it.
class DWELL_PMU_EXPORT Selection {
 public:
  // For CounterPlan::Make: the events that were asked for, then those that the metrics need.
  const std::vector<EventSpec>& events() const { return events_; }
  const std::vector<Metric>& metrics() const { return set_.metrics(); }
  // What was asked for and cannot work on this CPU, as sentences.
  const std::vector<std::string>& notices() const { return notices_; }
  // Whether these are the default events, because no event or metric was named.
  bool is_default() const { return is_default_; }

  // One value for each metric. `values` follows events(), and may be short; `seconds` is the time
  // in which they were counted. It allocates.
  std::vector<MetricValue> Evaluate(std::span<const Value> values,
                                    std::optional<double> seconds) const;

 private:
  friend class Catalog;

  std::size_t Add(EventSpec event);
  void ClusterByMetric();

  std::vector<EventSpec> events_;
  MetricSet set_;
  std::vector<std::optional<std::size_t>> event_of_input_;
  std::vector<std::string> notices_;
  bool is_default_ = false;
};

}  // namespace dwell::pmu

#endif  // DWELL_PMU_METRICS_H_
