// An atomic that orders nothing, for a field that stands alone.

#ifndef DWELL_TELEMETRY_SEGMENT_RELAXED_H_
#define DWELL_TELEMETRY_SEGMENT_RELAXED_H_

#include <atomic>

namespace dwell::internal {

template <typename T>
class Relaxed {
 public:
  T get() const noexcept { return value_.load(std::memory_order_relaxed); }
  void set(T value) noexcept { value_.store(value, std::memory_order_relaxed); }

 private:
  std::atomic<T> value_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_RELAXED_H_
