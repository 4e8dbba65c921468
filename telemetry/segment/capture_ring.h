// The two ways in which captures travel from recording threads to the reporter. Neither side ever
// waits, and neither trusts a position or a size that the other can write.

#ifndef DWELL_TELEMETRY_SEGMENT_CAPTURE_RING_H_
#define DWELL_TELEMETRY_SEGMENT_CAPTURE_RING_H_

#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

#include "telemetry/os/assert.h"
#include "telemetry/segment/capture.h"
#include "telemetry/segment/offset.h"

namespace dwell::internal {

// One thread's captures, in order. Each is written in place, in one piece, after a word that holds
// its size. A size of 0 sends the reader on to the start of the ring.
struct CaptureRing {
  static constexpr std::size_t kSizeBytes = 8;
  static constexpr std::uint32_t kSmallestBytes = 32 << 10;
  // So that an empty ring has room for any capture, on one side of its position or the other.
  static_assert(kSmallestBytes >= 2 * (kSizeBytes + kMaxCaptureBytes));

  bool empty() const noexcept {
    // Pairs with the release in Commit.
    return read.load(std::memory_order_relaxed) == written.load(std::memory_order_acquire);
  }

  // The producer's side. `memory` is the ring's own, from Segment::MemoryOf. Returns room for a
  // capture of up to `size` bytes, or null. Commit must follow.
  char* Reserve(std::span<char> memory, std::size_t size) noexcept {
    if (memory.empty()) return nullptr;
    std::uint64_t at = written.load(std::memory_order_relaxed);
    const std::size_t to_end = memory.size() - Place(memory, at);
    const std::size_t skipped = to_end < kSizeBytes + size ? to_end : 0;
    // Pairs with the release in Pop.
    const std::uint64_t in_use = at - read.load(std::memory_order_acquire);
    if (in_use > memory.size() || in_use + skipped + kSizeBytes + size > memory.size())
      return nullptr;
    if (skipped != 0) {
      std::memset(&memory[Place(memory, at)], 0, kSizeBytes);
      written.store(at += skipped, std::memory_order_release);
    }
    return &memory[Place(memory, at) + kSizeBytes];
  }

  void Commit(char* capture, std::uint64_t size) noexcept {
    std::memcpy(capture - kSizeBytes, &size, kSizeBytes);
    written.store(written.load(std::memory_order_relaxed) + kSizeBytes + size,
                  std::memory_order_release);
  }

  // The consumer's side. Returns the oldest capture, or nothing. A damaged ring is emptied.
  std::span<const char> Front(std::span<const char> memory) noexcept {
    while (!memory.empty() && !empty()) {
      const std::uint64_t at = read.load(std::memory_order_relaxed);
      const std::size_t place = Place(memory, at);
      const std::uint64_t waiting = written.load(std::memory_order_acquire) - at;
      std::uint64_t size = 0;
      std::memcpy(&size, &memory[place], kSizeBytes);
      if (waiting > memory.size() || size > memory.size() - place - kSizeBytes ||
          (size == 0 && place == 0)) {
        read.store(at + waiting, std::memory_order_release);
        break;
      }
      if (size != 0) return memory.subspan(place + kSizeBytes, size);
      read.store(at + memory.size() - place, std::memory_order_release);
    }
    return {};
  }

  void Pop(std::span<const char> front) noexcept {
    read.store(read.load(std::memory_order_relaxed) + kSizeBytes + front.size(),
               std::memory_order_release);
  }

  static std::size_t Place(std::span<const char> memory, std::uint64_t position) noexcept {
    DWELL_ASSERT(std::has_single_bit(memory.size()));
    return position & (memory.size() - kSizeBytes);
  }

  SharedOffset<char> bytes;  // None until the thread's first capture.
  std::atomic<std::uint32_t> capacity;
  std::atomic<std::uint64_t> written;
  alignas(64) std::atomic<std::uint64_t> read;
};

// Hold the costliest captures that found no room in a ring, so that neither a storm nor the memory
// cap costs the culprit its record. Any thread may fill one.
class Mailboxes {
 public:
  static constexpr std::size_t kCount = 16;

  struct Claimed {
    char* capture = nullptr;  // Null if each box is in use, or holds a costlier one.
    std::size_t box = 0;
    bool displaced = false;  // `capture` still holds a cheaper one, which is about to be lost.
  };

  // Publish must follow, unless the result is empty.
  Claimed Claim(Tick cost_ticks) noexcept {
    std::size_t cheapest = 0;
    std::uint64_t state = kBusy;
    for (std::size_t box = 0; box < kCount; ++box) {
      if (const std::uint64_t each = states_[box].load(); each < state) {
        state = each;
        cheapest = box;
      }
    }
    if (state >= StateFor(cost_ticks) || !states_[cheapest].compare_exchange_strong(state, kBusy))
      return {};
    return {captures_[cheapest], cheapest, state != kEmpty};
  }

  void Publish(const Claimed& claimed, Tick cost_ticks) noexcept {
    states_[claimed.box].store(StateFor(cost_ticks));
  }

  // If the box is full, calls take(bytes), and empties the box if that returns true.
  template <typename Take>
  void Open(std::size_t box, const Take& take) {
    std::uint64_t state = states_[box].load();
    if (state == kEmpty || state == kBusy || !states_[box].compare_exchange_strong(state, kBusy))
      return;
    states_[box].store(take(std::span<const char>(captures_[box])) ? kEmpty : state);
  }

 private:
  // Between these two, a state ranks the cost of the capture in the box.
  static constexpr std::uint64_t kEmpty = 0;
  static constexpr std::uint64_t kBusy = UINT64_MAX;
  static std::uint64_t StateFor(Tick cost_ticks) noexcept { return cost_ticks / 2 + 1; }

  std::atomic<std::uint64_t> states_[kCount];
  alignas(64) char captures_[kCount][kMaxCaptureBytes];
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_CAPTURE_RING_H_
