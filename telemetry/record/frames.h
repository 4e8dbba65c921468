// Opens and closes the frames of a thread's slot, for the fast path and the full path alike.

#ifndef DWELL_TELEMETRY_RECORD_FRAMES_H_
#define DWELL_TELEMETRY_RECORD_FRAMES_H_

#include <atomic>
#include <bit>

#include "telemetry/segment/thread_slot.h"

namespace dwell::internal {

// Returns the event's number.
DWELL_INLINE std::uint64_t OpenFrame(ThreadSlot& slot, OpenEvent& event, SeriesId id, Tick ready_at,
                                     Tick began_at, Tick trigger_at) noexcept {
  const std::uint64_t seq = Peek(slot.last_seq) + 1;
  slot.last_seq.store(seq, std::memory_order_relaxed);
  event.cursor = began_at;
  event.ready_at = ready_at;
  event.trigger_at = trigger_at;
  event.tag_count.store(0, std::memory_order_relaxed);
  event.open_cost.store(kNoBucket, std::memory_order_relaxed);
  event.last_lap.store(kNoBucket, std::memory_order_relaxed);
  event.begin.store(began_at, std::memory_order_relaxed);
  event.series_id.store(id.word, std::memory_order_relaxed);
  event.seq.store(seq,
                  std::memory_order_release);  // Pairs with the first load in ReadRunningEvent.
  return seq;
}

// The fence keeps the next event's stores from being seen before this one, or a reader could pair
// this event's number with the next one's begin. It pairs with the fence in ReadRunningEvent.
DWELL_INLINE void CloseFrame(OpenEvent& event) noexcept {
  event.seq.store(0, std::memory_order_relaxed);
  std::atomic_thread_fence(std::memory_order_release);
}

// Calls visit(index, slot) for the listed buckets from `bucket` up to `end`. It stays within the
// frame, and comes to an end, even if another process has damaged the list.
template <typename Visit>
DWELL_INLINE void ForEachUsedBucket(Frame& frame, std::uint32_t bucket, std::uint32_t end,
                                    const Visit& visit) noexcept {
  for (std::size_t steps = 0; bucket != end && steps < kMaxBuckets; ++steps) {
    const std::size_t index = bucket / kBucketStride % kMaxBuckets;
    bucket = frame.buckets[index].next_used;
    visit(index, frame.buckets[index]);
  }
}

template <typename Visit>
DWELL_INLINE void ForEachUsedCounter(std::uint64_t used, const Visit& visit) {
  for (; used != 0; used &= used - 1) visit(static_cast<std::size_t>(std::countr_zero(used)));
}

// Closes the frame, and makes it ready for the next event, but for its extras.
inline void ClearFrame(OpenEvent& event) noexcept {
  CloseFrame(event);
  ForEachUsedBucket(event, event.first_used, kNoBucket,
                    [](std::size_t /*index*/, BucketSlot& slot) { slot.count = 0; });
  event.first_used = kNoBucket;
  ForEachUsedCounter(event.used_counters, [&event](std::size_t index) { event.counts[index] = 0; });
  event.used_counters = 0;
  event.nested_ticks = event.backdated_ticks = 0;
  event.charged_ticks.store(0, std::memory_order_relaxed);
}

inline void ClearExtras(OpenEvent& event) noexcept {
  event.extras = 0;
  event.more.flow_key.store(0, std::memory_order_relaxed);
}

// Both, for a frame whose thread stopped half way through changing it.
inline void ResetFrame(OpenEvent& event) noexcept {
  ClearFrame(event);
  ClearExtras(event);
  for (BucketSlot& slot : event.buckets) slot.count = 0;
}

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_FRAMES_H_
