// The counters and metrics of a run, and where each count comes from.
//
// A software counter such as `page-faults` slows every context switch of its thread, and the
// kernel's own accounting has the same figure. So those come from the thread's Usage, and only the
// rest are perf events. Immutable once made.

#ifndef DWELL_TELEMETRY_COUNTERS_COUNTER_SETUP_H_
#define DWELL_TELEMETRY_COUNTERS_COUNTER_SETUP_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "dwell/options.h"
#include "dwell/pmu/counters.h"
#include "dwell/pmu/metrics.h"
#include "telemetry/segment/usage.h"

namespace dwell::internal {

class CounterSetup {
 public:
  struct Counter {
    std::string_view name;
    const pmu::CounterPlan::Entry* entry;  // Null for one that comes from Usage.
  };

  // `kernel` must outlive it.
  static absl::StatusOr<CounterSetup> Make(const Options::Pmu& options, pmu::Kernel& kernel);

  // In the order that records have them.
  std::vector<Counter> counters() const;
  const pmu::CounterPlan& plan() const { return plan_; }
  // Null if records go without.
  const pmu::Selection* metrics() const { return with_metrics_ ? &selection_ : nullptr; }

  // A value for each of counters(). `counted` follows the plan's entries, and may be empty.
  std::vector<pmu::Value> Combine(const Usage& used, std::span<const pmu::Value> counted) const;

 private:
  struct Source {
    std::uint32_t usage_fields;  // A bit for each field that adds to the count; 0 for a perf event.
    std::size_t entry;
  };

  CounterSetup(pmu::Selection selection, pmu::CounterPlan plan, std::vector<Source> sources)
      : selection_(std::move(selection)), plan_(std::move(plan)), sources_(std::move(sources)) {}

  bool AnyMetricWorks() const;

  pmu::Selection selection_;
  pmu::CounterPlan plan_;
  std::vector<Source> sources_;
  bool with_metrics_ = false;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_COUNTERS_COUNTER_SETUP_H_
