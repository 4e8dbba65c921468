// The records of the slowest flows.

#ifndef DWELL_REVIEW_ANALYSE_SLOWEST_FLOWS_H_
#define DWELL_REVIEW_ANALYSE_SLOWEST_FLOWS_H_

#include <cstddef>
#include <map>
#include <tuple>
#include <utility>

#include "review/analyse/incidents.h"

namespace dwell::review {

class SlowestFlows {
 public:
  // By the total, negated, and then by identity.
  using Ranked = std::map<std::tuple<double, EventId>, KeptEvent>;

  void Add(const Logged<format::SlowFlowRecord>& flow) {
    if (kept_.size() < kKept || flow.total_us >= kept_.rbegin()->second.cost_us)
      Offer(KeptEvent::From(flow));
  }

  void Merge(const SlowestFlows& other) {
    for (const auto& [rank, flow] : other.kept_) Offer(flow);
  }

  const Ranked& slowest_first() const { return kept_; }

 private:
  static constexpr std::size_t kKept = 300;

  void Offer(const KeptEvent& flow) {
    kept_.try_emplace({-flow.cost_us, flow.id}, flow);
    if (kept_.size() > kKept) kept_.erase(std::prev(kept_.end()));
  }

  Ranked kept_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_SLOWEST_FLOWS_H_
