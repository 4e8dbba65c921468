#ifndef DWELL_TELEMETRY_SEGMENT_OFFSET_H_
#define DWELL_TELEMETRY_SEGMENT_OFFSET_H_

#include <atomic>
#include <cstdint>

namespace dwell::internal {

// Where a T lies in a segment, in bytes from its start. 0 means none.
template <typename T>
struct Offset {
  explicit operator bool() const noexcept { return bytes != 0; }

  std::uint32_t bytes;
};

// An offset that one thread sets, once what it leads to is ready, and that others follow.
template <typename T>
class SharedOffset {
 public:
  void Publish(Offset<T> offset) noexcept { bytes_.store(offset.bytes, std::memory_order_release); }
  // For one that any thread may set. A loser's memory goes unused.
  void PublishFirst(Offset<T> offset) noexcept {
    std::uint32_t none = 0;
    bytes_.compare_exchange_strong(none, offset.bytes);
  }

  // Pairs with Publish.
  Offset<T> Load() const noexcept { return {bytes_.load(std::memory_order_acquire)}; }
  // For the thread that sets it.
  Offset<T> Peek() const noexcept { return {bytes_.load(std::memory_order_relaxed)}; }

 private:
  std::atomic<std::uint32_t> bytes_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_OFFSET_H_
