// The part of an open event that inline code touches. Only its own thread writes it.
//
// One number, `cursor`, does all the bookkeeping. It is the event's begin plus every tick that has
// been given to a bucket or a nested event, so `Now() - cursor` is the time that nobody has
// claimed. A lap claims all of that. A Cost claims what was added to it during its scope, which
// leaves out the scopes inside it. What is unclaimed at the end is "other", so the parts add up.

#ifndef DWELL_INTERNAL_FRAME_H_
#define DWELL_INTERNAL_FRAME_H_

#include <atomic>
#include <cstdint>
#include <source_location>

#include "dwell/clock.h"
#include "dwell/internal/linkage.h"
#include "dwell/names.h"

namespace dwell::internal {

// The caller's source position. Clang 14 lacks std::source_location.
struct Site {
  static constexpr Site Here(const char* file = __builtin_FILE(),
                             const char* function = __builtin_FUNCTION(),
                             std::uint32_t line = __builtin_LINE()) noexcept {
    return {file, function, line};
  }

  // The same, with the function's whole signature where the compiler can give that.
#ifdef __cpp_lib_source_location
  static constexpr Site WithSignature(
      std::source_location at = std::source_location::current()) noexcept {
    return {at.file_name(), at.function_name(), at.line()};
  }
#else
  static constexpr Site WithSignature(Site site = Here()) noexcept { return site; }
#endif

  const char* file;
  const char* function;
  std::uint32_t line;
};

// A frame refers to a bucket by the value of its handle. This stands for none.
inline constexpr std::uint32_t kNoBucket = UINT32_MAX;

// All but `count` mean nothing while `count` is 0.
struct alignas(kBucketStride) BucketSlot {
  DWELL_INLINE void SetLongest(Tick ticks, const Site& site) noexcept {
    max_ticks = ticks;
    file = reinterpret_cast<std::uintptr_t>(site.file);
    function = reinterpret_cast<std::uintptr_t>(site.function);
    line = site.line;
  }

  // Neighbours are never written together, or GCC would pack them into slower vector stores.
  Tick total_ticks;
  std::uint32_t line;
  Tick max_ticks;
  std::uint32_t next_used;
  std::uintptr_t file;  // An address, since the text may be unloaded before the event ends.
  std::uint64_t count;
  std::uintptr_t function;
};

struct Frame {
  DWELL_INLINE BucketSlot& Slot(std::uint32_t bucket) noexcept {
    return *reinterpret_cast<BucketSlot*>(reinterpret_cast<char*>(buckets) + bucket);
  }

  // Frames are reused, so the number tells whether one still holds the same event.
  DWELL_INLINE bool Holds(std::uint64_t event_seq) const noexcept {
    return DWELL_LIKELY(seq.load(std::memory_order_relaxed) == event_seq);
  }

  // Moves the cursor up to `until`, and gives the bucket the ticks between.
  DWELL_INLINE void Claim(std::uint32_t bucket, Tick until, const Site& site) noexcept {
    Tick ticks = until - cursor;
    if (DWELL_UNLIKELY(static_cast<std::int64_t>(ticks) < 0)) {  // The clock stepped back.
      asm volatile("");  // Keeps this a branch, which is cheaper than two conditional moves.
      until = cursor;
      ticks = 0;
    }
    cursor = until;
    BucketSlot& slot = Slot(bucket);
    if (slot.count == 0) {
      slot.count = 1;
      slot.total_ticks = ticks;
      slot.SetLongest(ticks, site);
      slot.next_used = first_used;
      first_used = bucket;
    } else {
      ++slot.count;
      slot.total_ticks += ticks;
      if (DWELL_UNLIKELY(ticks > slot.max_ticks)) slot.SetLongest(ticks, site);
    }
  }

  BucketSlot buckets[kMaxBuckets];
  Tick cursor;
  // The event's number on its thread; 0 while the frame is closed.
  std::atomic<std::uint64_t> seq;
  std::uint32_t first_used;  // The head of the list of buckets that have a count.
  // For the observer.
  std::atomic<std::uint32_t> open_cost;
  std::atomic<std::uint32_t> last_lap;

  std::uint32_t extras;  // A bit for each of the rarer things that the event has, such as a key.
  std::uint64_t used_counters;
  std::int64_t counts[kMaxCounters];
};

}  // namespace dwell::internal

#endif  // DWELL_INTERNAL_FRAME_H_
