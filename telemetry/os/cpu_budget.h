#ifndef DWELL_TELEMETRY_OS_CPU_BUDGET_H_
#define DWELL_TELEMETRY_OS_CPU_BUDGET_H_

#include <algorithm>
#include <cstdint>

#include "telemetry/os/real_os.h"

namespace dwell::internal {

// Holds the calling thread to 4% of a core, with 30 ms in hand. All that it does counts.
class CpuBudget {
 public:
  // Without a thread of its own there is no limit, so that tests and simulations repeat.
  explicit CpuBudget(bool has_own_thread) : is_limited_(has_own_thread) {}

  // The first look at a stall may take what is in hand. Later ones leave half of it.
  bool AllowsFirstLook() { return BalanceNs() > 0; }
  bool AllowsMore() { return BalanceNs() > kMostNs / 2; }

  // For work that is done once and has a bound of its own, such as reading a file's symbols.
  template <typename Work>
  void Exempt(const Work& work) {
    BalanceNs();
    work();
    used_ns_ = ReadClockNs(CLOCK_THREAD_CPUTIME_ID);
  }

 private:
  static constexpr std::int64_t kOneIn = 25;
  static constexpr std::int64_t kMostNs = 30'000'000;

  std::int64_t BalanceNs() {
    if (!is_limited_) return kMostNs;
    const std::int64_t now_ns = ReadClockNs(CLOCK_MONOTONIC);
    const std::int64_t used_ns = ReadClockNs(CLOCK_THREAD_CPUTIME_ID);
    balance_ns_ = std::clamp(balance_ns_ + (now_ns - now_ns_) / kOneIn - (used_ns - used_ns_),
                             -kMostNs / 4, kMostNs);
    now_ns_ = now_ns;
    used_ns_ = used_ns;
    return balance_ns_;
  }

  const bool is_limited_;
  std::int64_t balance_ns_ = kMostNs;
  std::int64_t now_ns_ = 0;
  std::int64_t used_ns_ = 0;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OS_CPU_BUDGET_H_
