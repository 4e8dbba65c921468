// All that one recording thread shares with the observer. When the thread ends, the next new thread
// takes its slot over, statistics and all, so memory follows the number of threads alive at once.

#ifndef DWELL_TELEMETRY_SEGMENT_THREAD_SLOT_H_
#define DWELL_TELEMETRY_SEGMENT_THREAD_SLOT_H_

#include <atomic>
#include <cstdint>

#include "dwell/event.h"
#include "telemetry/segment/capture_ring.h"
#include "telemetry/segment/event_extras.h"
#include "telemetry/segment/gaps.h"
#include "telemetry/segment/history.h"
#include "telemetry/segment/loop.h"
#include "telemetry/segment/offset.h"
#include "telemetry/segment/series.h"
#include "telemetry/segment/slow_flows.h"
#include "telemetry/segment/stage_ends.h"
#include "telemetry/segment/tags.h"
#include "telemetry/segment/usage.h"

namespace dwell::internal {

// An open event. The observer reads the atomic members, and then checks that `seq` still holds.
struct OpenEvent : Frame {
  static constexpr std::uint32_t kParked = UINT32_MAX;  // As the depth of a frame of no thread's.

  bool was_suspended() const noexcept { return (extras & kWasSuspended) != 0; }
  // began_at() is that of its latest run.
  Tick first_began_at() const noexcept {
    return was_suspended() ? more.earlier.began_at : began_at();
  }
  Tick began_at() const noexcept { return begin.load(std::memory_order_relaxed); }
  SeriesId id() const noexcept { return {series_id.load(std::memory_order_relaxed)}; }

  // Ordered as in BucketSlot.
  Tick ready_at;
  std::atomic<Tick> begin;
  Tick trigger_at;  // Ending before this, it needs no record. 0 to force the full path.
  std::atomic<std::uint64_t> series_id;
  std::atomic<std::uint64_t> tag_count;
  Tick nested_ticks;
  // Time that this event is not to blame for. Nested events that were slow have taken it on, or it
  // had passed before the event was opened.
  std::atomic<Tick> charged_ticks;
  Tick backdated_ticks;  // How long before it was opened it is said to have begun.
  std::uint32_t depth;
  // Set to `seq` by another thread that was handed the Event and ended it.
  std::atomic<std::uint64_t> orphaned_seq;
  EventExtras more;
  SharedTag tags[kMaxTags];

  // For a parked frame, which only its own process reads.
  std::atomic<std::uint32_t> next_parked;  // An offset.
  const void* parked_in;                   // Its Segment.
  // The baseline that this event began under, kept here if a nested event took a newer one.
  std::uint64_t kept_for_seq;
  Reading kept_baseline;
};

// The readings that a thread takes of itself.
struct OwnReadings {
  Reading baseline;
  Reading previous;
  Reading end;  // Of the event that is ending. It is here to keep it off the host's stack.
  std::uint64_t slow_events;  // As of the baseline.
  // For ReadBudget.
  Tick debt_ticks;
  Tick paid_until;
  Tick last_cost_ticks;
};

// The late events of one wave that got no record. record/waves.h explains waves.
struct WaveCount {
  std::atomic<std::uint64_t> first_seq;
  std::atomic<std::uint64_t> culprit_seq;
  std::atomic<Tick> max_delay_ticks;
  std::atomic<Tick> wave_ticks;
  std::atomic<std::uint32_t> count;  // The reporter takes it. If it falls behind by all of
                                     // `WaveState::counts`, it lists one under the wrong wave.
  std::atomic<std::uint8_t> cause;
  std::atomic<std::uint8_t> resource;
};

struct WaveState {
  PastEvent culprit;  // The latest event that was slow by its own cost.
  Lateness lateness;  // Of the current wave.
  std::uint64_t size;
  Tick ends_at;
  Tick explains_ticks;
  std::uint32_t newest_count;
  WaveCount counts[32];
};

// Which process a slot belongs to, and whether one of its threads is using it.
struct SlotOwner {
  static constexpr std::uint32_t kNobody = 0;

  static constexpr std::uint32_t Idle(std::size_t process) noexcept {
    return static_cast<std::uint32_t>(process + 1) * 2;
  }
  static constexpr std::uint32_t InUse(std::size_t process) noexcept { return Idle(process) + 1; }
  static constexpr bool IsInUse(std::uint32_t owner) noexcept { return owner % 2 == 1; }
  // Out of range for kNobody.
  static constexpr std::size_t Process(std::uint32_t owner) noexcept {
    return std::size_t{owner} / 2 - 1;
  }
};

struct ThreadSlot {
  // As `checked_at`, it sends the thread's next event down the full path.
  static constexpr Tick kLongAgo = Tick{1} << 63;

  // Whether an event that begins now must take the full path. A clock that stepped back wraps the
  // difference, and so says yes.
  DWELL_INLINE bool IsCheckDue(Tick now, Tick interval_ticks) const noexcept {
    const Tick elapsed = now - Peek(checked_at);
    return DWELL_UNLIKELY(elapsed >= interval_ticks) && elapsed >= Peek(hold_ticks);
  }

  DWELL_INLINE Offset<SeriesRow>& RowOf(const SeriesName& name) noexcept {
    switch (name.kind) {
      case SeriesKind::kStage:
        return stage_rows[name.row];
      case SeriesKind::kFlow:
        return flow_row;
      case SeriesKind::kEvent:
        return rows[name.row];
      default:
        return key_rows[name.kind == SeriesKind::kKeyOfFlows ? 1 : 0][name.row];
    }
  }

  // What every event touches. The outermost frame is first, so that its address is the slot's.
  OpenEvent outermost;
  std::atomic<std::uint64_t> last_seq;
  std::atomic<Tick> checked_at;
  std::atomic<Tick> hold_ticks;  // While it is in debt, no check is due.
  Tick gap_checked_at;
  ThreadHistoryState history;
  Tick full_path_ended_at;  // Of the last outermost event that took it.
  Gaps gaps;
  Offset<SeriesRow> rows[kMaxResources];  // An unused one reads as the segment's zeros.

  // For flows and keys. Each is made at its first use.
  SharedOffset<StageEnds> stage_ends;
  SharedOffset<SlowFlows> slow_flows;
  Offset<SeriesRow> flow_row;
  Offset<SeriesRow> stage_rows[kMaxFlowTypes];
  Offset<SeriesRow> key_rows[2][kMaxKeyTypes];
  SharedOffset<KeyVotes> key_votes[kMaxKeyTypes];

  // What the scanner reads at each round.
  alignas(64) std::atomic<std::uint32_t> owner;
  std::atomic<std::uint32_t> generation;  // Counts the threads that have had the slot.
  std::atomic<std::int32_t> tid;
  std::atomic<std::uint64_t> first_seq;        // Of that thread's events.
  std::atomic<std::uint8_t> has_own_counters;  // Then the observer opens none for it.
  std::atomic<std::uint8_t> has_losses;        // Some series has a count for the reporter.
  std::atomic<std::uint64_t> slow_events;
  SharedOffset<OpenEvent> nested[kMaxNesting - 1];  // Each is made at its first use.
  SharedOffset<Series> first_series;

  ThreadHistoryStore history_store;
  CaptureRing slow_ring;
  CaptureRing profile_ring;

  alignas(64) LoopState loop;  // Under `dwell run`.

  // The thread's alone.
  std::uint32_t index;
  std::uint64_t run_number;
  std::atomic<std::uint32_t> first_left_open;  // The offset of a parked frame.
  OwnReadings own;
  WaveState waves;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_THREAD_SLOT_H_
