// Adds a thread's events to the history. segment/history.h describes it.

#ifndef DWELL_TELEMETRY_RECORD_HISTORY_H_
#define DWELL_TELEMETRY_RECORD_HISTORY_H_

#include "telemetry/segment/segment.h"

namespace dwell::internal {

// `entry` is the one at `history.next`, which is not full.
DWELL_INLINE void Append(ThreadHistoryState& history, std::uint32_t next, HistoryEntry& entry,
                         const PastEvent& event, Tick ready_at, std::uint32_t flags) noexcept {
  entry.begin.set(event.begin);
  entry.seq.set(static_cast<std::uint32_t>(event.seq));
  entry.cost_ticks.set(event.cost_ticks);
  entry.what.set(static_cast<std::uint32_t>(event.id.word >> 32) | flags);
  entry.ready_at.set(ready_at);
  // Pairs with the load in history/history_reader.cc.
  history.next.store(next + std::uint32_t{sizeof entry}, std::memory_order_release);
}

// The full way, for the latest run of an open event. It takes another chunk if need be.
void Remember(Segment segment, ThreadSlot& slot, const OpenEvent& event, Tick ended_at,
              std::uint32_t flags) noexcept;

// Events of an earlier thread or run stay in the history, but are no lead-up to the next.
void ForgetRecentEvents(ThreadSlot& slot) noexcept;

// The entry of the thread's last event has the age 1. Up to kRecentEvents can be had.
DWELL_INLINE const HistoryEntry& RecentEntry(Segment segment, const ThreadSlot& slot,
                                             std::size_t age) noexcept {
  const std::uint32_t next = slot.history.next.load(std::memory_order_relaxed);
  const std::size_t in_chunk = (next - slot.history.first) / sizeof(HistoryEntry);
  if (age > in_chunk) return slot.history_store.earlier[age - in_chunk - 1];
  return segment.At(
      Offset<HistoryEntry>{static_cast<std::uint32_t>(next - age * sizeof(HistoryEntry))});
}

DWELL_INLINE PastEvent RecentEvent(Segment segment, const ThreadSlot& slot,
                                   std::size_t age) noexcept {
  return RecentEntry(segment, slot, age).AsWork(Peek(slot.last_seq));
}

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_HISTORY_H_
