#ifndef DWELL_TELEMETRY_OS_MEMORY_BUDGET_H_
#define DWELL_TELEMETRY_OS_MEMORY_BUDGET_H_

#include <atomic>
#include <cstddef>

#include "telemetry/os/assert.h"

namespace dwell::internal {

// The share of `limits.memory_bytes` for all that grows outside the segment: the observer's tables,
// lines that wait for the log, and unread replies. Safe from any thread.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t limit) : limit_(limit) {}

  bool TryTake(std::size_t bytes) noexcept {
    if (used_.fetch_add(bytes) + bytes <= limit_) return true;
    Give(bytes);
    return false;
  }
  // For memory that is in use already, or that is bounded in another way.
  void Take(std::size_t bytes) noexcept { used_.fetch_add(bytes); }
  void Give(std::size_t bytes) noexcept {
    [[maybe_unused]] const std::size_t before = used_.fetch_sub(bytes);
    DWELL_ASSERT(before >= bytes);
  }

  std::size_t used() const noexcept { return used_.load(); }
  std::size_t limit() const noexcept { return limit_; }

 private:
  const std::size_t limit_;
  std::atomic<std::size_t> used_{0};
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OS_MEMORY_BUDGET_H_
