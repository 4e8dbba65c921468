// Notes the long gaps before an embedded thread's events. segment/gaps.h says why.

#ifndef DWELL_TELEMETRY_RECORD_GAPS_H_
#define DWELL_TELEMETRY_RECORD_GAPS_H_

#include <algorithm>

#include "telemetry/segment/thread_slot.h"

namespace dwell::internal {

// True at least once in each threshold, so before any event that follows so long a gap.
DWELL_INLINE bool IsGapCheckDue(const ThreadSlot& slot, Tick now, Tick threshold_ticks) noexcept {
  return DWELL_UNLIKELY(now - slot.gap_checked_at >= threshold_ticks);
}

// For an outermost event that is about to be opened. One with a `ready_at` knows its own delay.
DWELL_INLINE void CheckGap(ThreadSlot& slot, const HistoryEntry* history, Tick now,
                           Tick threshold_ticks, bool wants_gap) noexcept {
  if (slot.gap_checked_at == ThreadSlot::kLongAgo) {
    const std::uint64_t seq = slot.gaps.latest_seq();
    if (const PastEvent event = history[seq & slot.history_mask].Load(); event.seq == seq)
      slot.gaps.Keep(event);
  }
  slot.gap_checked_at = now;
  if (!wants_gap) return;

  // An event that has others nested in it ends after the last of them, and on the full path.
  const std::uint64_t last_seq = Peek(slot.last_seq);
  const PastEvent last = history[last_seq & slot.history_mask].Load();
  const Tick from = std::max(last.end(), slot.full_path_ended_at);
  if (last.seq == 0 || from > now || now - from < threshold_ticks) return;
  slot.gaps.Add(last_seq + 1, {from, now});
  slot.gap_checked_at = ThreadSlot::kLongAgo;  // So that the next event keeps this one.
}

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_GAPS_H_
