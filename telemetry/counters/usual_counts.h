// What a thread counts in its ordinary work: the sum of the stretches between two readings in which
// it had no slow event.

#ifndef DWELL_TELEMETRY_COUNTERS_USUAL_COUNTS_H_
#define DWELL_TELEMETRY_COUNTERS_USUAL_COUNTS_H_

#include "dwell/pmu/counters.h"
#include "telemetry/counters/counts.h"
#include "telemetry/segment/usage.h"

namespace dwell::internal {

class UsualCounts {
 public:
  // `before` and `after` may be null, for a thread without counters.
  void Add(const Reading& from, const Reading& to, const pmu::CounterPlan& plan,
           const pmu::Reading* before, const pmu::Reading* after) noexcept {
    const Tick ticks = to.at - from.at;
    total_.at += ticks;
    const Usage used = to.usage.Since(from.usage);
    for (unsigned i = 0; i < Usage::kFieldCount; ++i) {
      const auto field = static_cast<Usage::Field>(i);
      if (used.Has(field)) total_.usage.Set(field, total_.usage[field] + used[field]);
    }
    for (std::size_t i = 0; before != nullptr && i < plan.entries().size(); ++i) {
      const pmu::Value value = plan.Between(*before, *after, i);
      if (!value.available()) continue;
      sums_[i].count += static_cast<double>(value.count);
      sums_[i].ticks += ticks;
    }
  }

  // Its `at` is the length of all the stretches.
  const Reading& Total() const noexcept { return total_; }

  // A counter that takes turns on the PMU misses some stretches, and is scaled up to all of them.
  pmu::Value CountOf(std::size_t entry) const noexcept {
    const Sum& sum = sums_[entry];
    if (sum.ticks == 0) return {};
    return {
        RoundedCount(sum.count * (static_cast<double>(total_.at) / static_cast<double>(sum.ticks))),
        1, pmu::Missing::kNone};
  }

 private:
  struct Sum {
    double count = 0;
    Tick ticks = 0;
  };

  Reading total_{};
  Sum sums_[pmu::kMaxEvents];
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_COUNTERS_USUAL_COUNTS_H_
