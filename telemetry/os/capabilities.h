// Capabilities belong to a thread, so a host that drops its own leaves dwell's threads holding
// theirs. Each of those therefore follows the host's, whenever it wakes.

#ifndef DWELL_TELEMETRY_OS_CAPABILITIES_H_
#define DWELL_TELEMETRY_OS_CAPABILITIES_H_

#include <chrono>

namespace dwell::internal {

bool HasCapabilities() noexcept;

// Safe from any thread.
class CapabilityFollower {
 public:
  // It follows the calling thread and the main one, or does nothing unless `enabled`.
  explicit CapabilityFollower(bool enabled) noexcept;

  // Gives up what either of those has given up. Returns whether there was anything.
  bool Follow() const noexcept;

  // Cuts a long wait short, so that an idle thread follows within a second too.
  std::chrono::nanoseconds Limit(std::chrono::nanoseconds wait) const noexcept;

 private:
  const bool enabled_;
  const int starter_tid_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OS_CAPABILITIES_H_
