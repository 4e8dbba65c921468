#ifndef DWELL_TELEMETRY_OBSERVE_BOUNDED_QUEUE_H_
#define DWELL_TELEMETRY_OBSERVE_BOUNDED_QUEUE_H_

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "telemetry/os/mutex.h"

namespace dwell::internal {

// Carries plain values from the scanner to another thread. It never allocates, and its lock is held
// only for a copy.
template <typename T, std::size_t kCapacity>
class BoundedQueue {
 public:
  using Batch = std::array<T, kCapacity>;

  // False if it is full.
  bool Push(const T& item) noexcept {
    const MutexLock lock(mutex_);
    if (size_ == kCapacity) return false;
    items_[size_++] = item;
    return true;
  }

  // Moves all items into `batch`, and returns that part of it.
  std::span<const T> TakeAll(Batch& batch) noexcept {
    const MutexLock lock(mutex_);
    std::copy_n(items_.begin(), size_, batch.begin());
    return {batch.data(), std::exchange(size_, 0)};
  }

 private:
  Mutex mutex_;
  Batch items_ DWELL_GUARDED_BY(mutex_);
  std::size_t size_ DWELL_GUARDED_BY(mutex_) = 0;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OBSERVE_BOUNDED_QUEUE_H_
