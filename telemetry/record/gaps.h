// Notes the long gaps before an embedded thread's events. segment/gaps.h says why.

#ifndef DWELL_TELEMETRY_RECORD_GAPS_H_
#define DWELL_TELEMETRY_RECORD_GAPS_H_

#include <algorithm>

#include "telemetry/record/history.h"

namespace dwell::internal {

// True at least once in each threshold, so before any event that follows so long a gap.
DWELL_INLINE bool IsGapCheckDue(const ThreadSlot& slot, Tick now, Tick threshold_ticks) noexcept {
  return DWELL_UNLIKELY(now - slot.gap_checked_at >= threshold_ticks);
}

// For an outermost event that is about to be opened. One with a `ready_at` knows its own delay.
DWELL_INLINE void CheckGap(Segment segment, ThreadSlot& slot, Tick now, Tick threshold_ticks,
                           bool wants_gap) noexcept {
  const bool keeps_last = slot.gap_checked_at == ThreadSlot::kLongAgo;
  slot.gap_checked_at = now;
  if (!wants_gap && !keeps_last) return;
  const PastEvent last = RecentEvent(segment, slot, 1);
  if (keeps_last && last.seq == slot.gaps.latest_seq()) slot.gaps.Keep(last);
  if (!wants_gap) return;

  const Tick from = std::max(last.end(), slot.full_path_ended_at);
  if (last.seq == 0 || from > now || now - from < threshold_ticks) return;
  slot.gaps.Add(Peek(slot.last_seq) + 1, {from, now});
  slot.gap_checked_at = ThreadSlot::kLongAgo;  // So that the next event keeps this one.
}

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_GAPS_H_
