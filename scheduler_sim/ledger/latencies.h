// How long messages took from their producer to their delivery, by the simulator's own clock. It
// shares nothing with dwell, so that each can check the other.

#ifndef DWELL_SCHEDULER_SIM_LEDGER_LATENCIES_H_
#define DWELL_SCHEDULER_SIM_LEDGER_LATENCIES_H_

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>

#include "scheduler_sim/workload/workload.h"

namespace dwell::sim {

class Latencies {
 public:
  void Add(Duration time) {
    ++counts_[static_cast<int>(
        std::lround(std::log1p(static_cast<double>(time.count())) * kBinsPerE))];
    ++count_;
  }

  void Add(const Latencies& other) {
    for (const auto& [bin, count] : other.counts_) counts_[bin] += count;
    count_ += other.count_;
  }

  // Within 0.05%.
  std::optional<double> PercentileUs(double percent) const {
    std::uint64_t seen = 0;
    for (const auto& [bin, count] : counts_) {
      seen += count;
      if (100.0 * static_cast<double>(seen) >= percent * static_cast<double>(count_))
        return std::expm1(bin / kBinsPerE) / 1e3;
    }
    return std::nullopt;
  }

 private:
  static constexpr double kBinsPerE = 1000;

  std::map<int, std::uint64_t> counts_;
  std::uint64_t count_ = 0;
};

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_LEDGER_LATENCIES_H_
