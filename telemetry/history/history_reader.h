// Reads the history that segment/history.h describes, while its threads go on writing or after they
// have died. Safe from any thread.

#ifndef DWELL_TELEMETRY_HISTORY_HISTORY_READER_H_
#define DWELL_TELEMETRY_HISTORY_HISTORY_READER_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "telemetry/segment/segment.h"

namespace dwell::internal {

struct HistoryEvent : PastEvent {
  // Whether its thread is known to have spent that time on it.
  bool is_work() const {
    return (flags & (HistoryEntry::kHandedIn | HistoryEntry::kEndUnknown)) == 0;
  }

  int tid = 0;
  Tick ready_at = kNoTick;
  std::uint32_t flags = 0;
  bool is_open = false;  // Then its cost is its age.
};

// Calls visit(event) for the events that are open on a slot, and then for those that ended at
// `since` or later, the latest first. Returns the time from which it has missed none. That is
// `since`, unless the history no longer reaches so far back. To save time it may pass over events
// that began at `until` or later, but not over a thread's first.
Tick ReadHistory(Segment segment, std::size_t thread_index, std::uint64_t run_number, Tick since,
                 Tick now, absl::FunctionRef<void(const HistoryEvent&)> visit,
                 Tick until = UINT64_MAX);

// The last that ended, unchecked: the caller must know its number. It never allocates.
PastEvent LatestEvent(Segment segment, const ThreadSlot& slot) noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_HISTORY_HISTORY_READER_H_
