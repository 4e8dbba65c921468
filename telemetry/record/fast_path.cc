// The fast path. Each function is a short straight run, with unlikely exits into the full path.
//
// It makes no system call and takes no lock. It follows offsets unchecked, since only this process
// can write an embedded segment. It is written once for both kinds of clock, so tests on a fake
// clock run the same code as a daemon does.

#include "dwell/event.h"
#include "telemetry/record/extras.h"
#include "telemetry/record/frames.h"
#include "telemetry/record/full_path.h"
#include "telemetry/record/gaps.h"
#include "telemetry/record/history.h"
#include "telemetry/record/managers.h"
#include "telemetry/record/quick_bins.h"
#include "telemetry/record/this_thread.h"

namespace dwell::internal {
namespace {

struct OnCpuTicks {
  DWELL_INLINE static Tick Now() { return ReadCpuTicks(); }
  DWELL_INLINE static std::intptr_t Word(Ticket ticket) { return ticket.word(); }
};

struct OnOtherClock {
  DWELL_INLINE static Tick Now() { return ReadOtherClock(); }
  DWELL_INLINE static std::intptr_t Word(Ticket ticket) { return ~ticket.word(); }
};

template <typename Clock>
DWELL_INLINE Ticket Open(ThreadSlot& slot, SeriesId id, Tick ready_at, Tick now,
                         Tick trigger_ticks) {
  const Tick trigger_at = (ready_at != kNoTick ? ready_at : now) + trigger_ticks;
  const Ticket ticket{&slot.outermost,
                      OpenFrame(slot, slot.outermost, id, ready_at, now, trigger_at)};
  SetInnermost(Clock::Word(ticket));
  return ticket;
}

// Out of line, so that the usual way has fewer registers to save.
template <typename Clock>
__attribute__((noinline)) Ticket CheckGapAndOpen(ThreadSlot& slot, SeriesId id, Tick ready_at,
                                                 Tick now, Tick trigger_ticks) {
  CheckGap(*this_thread.segment, slot, now, trigger_ticks, ready_at == kNoTick);
  return Open<Clock>(slot, id, ready_at, now, trigger_ticks);
}

// The thread is marked busy, and has no open event.
template <typename Clock>
DWELL_INLINE Ticket BeginQuickly(ThreadSlot& slot, ProfileManager& profile, EventType type,
                                 Tick ready_at) {
  char* base = this_thread.segment_base;
  const Offset<Series> series =
      At(base, slot.rows[Managers::QuickIndexOf(profile)]).series[Index(type)];
  const Tick now = Clock::Now();
  // Start asks every thread to check, so a change of clock or of segment leads to the full path
  // too.
  if (DWELL_UNLIKELY(!series) || DWELL_UNLIKELY(ready_at > now) ||
      slot.IsCheckDue(now, Managers::BaselineIntervalTicks(profile))) {
    return BeginInFull(profile, type, ready_at, nullptr, nullptr);
  }
  const Tick trigger_ticks = Managers::TriggerTicks(profile);
  const SeriesId id = At(base, series).id;
  if (IsGapCheckDue(slot, now, trigger_ticks))
    return CheckGapAndOpen<Clock>(slot, id, ready_at, now, trigger_ticks);
  return Open<Clock>(slot, id, ready_at, now, trigger_ticks);
}

__attribute__((noinline)) Ticket BeginOffCpuTicks(ProfileManager& profile, EventType type,
                                                  Tick ready_at) {
  if (this_thread.slot == nullptr) return BeginInFull(profile, type, ready_at, nullptr, nullptr);
  return BeginQuickly<OnOtherClock>(*this_thread.slot, profile, type, ready_at);
}

DWELL_INLINE void AddCounts(OpenEvent& event, CounterTotals& totals) {
  totals.used.store(Peek(totals.used) | event.used_counters, std::memory_order_relaxed);
  ForEachUsedCounter(event.used_counters, [&](std::size_t index) {
    totals.Add(index, event.counts[index]);
    event.counts[index] = 0;
  });
  event.used_counters = 0;
}

// Only an event that took the fast path of Begin and had none nested in it has a `trigger_at`. So
// past that test, its frame is its slot's outermost.
template <typename Clock>
DWELL_INLINE void EndQuickly(Ticket ticket) {
  MarkBusy();
  const Tick ended_at = Clock::Now();
  auto& event = static_cast<OpenEvent&>(*ticket.frame);
  auto& slot = reinterpret_cast<ThreadSlot&>(event);
  if (!event.Holds(ticket.seq) || DWELL_UNLIKELY(ended_at >= event.trigger_at) ||
      DWELL_UNLIKELY(ended_at < event.cursor) || slot.history.IsFull()) {
    SetInnermost(Clock::Word(ticket));
    return End(ticket, ended_at);
  }
  CloseFrame(event);

  char* base = this_thread.segment_base;
  const PastEvent past{
      ticket.seq, Peek(event.begin), ended_at - Peek(event.begin), {Peek(event.series_id)}};
  const std::uint32_t next = slot.history.next.load(std::memory_order_relaxed);
  Append(slot.history, next, At(base, Offset<HistoryEntry>{next}), past, event.ready_at, 0);

  SeriesHalf& half = At(base, At(base, past.id.series()).writable.Peek());
  half.BeginWrite();
  for (std::uint32_t bucket = event.first_used; bucket != kNoBucket;) {
    BucketSlot& used = event.Slot(bucket);
    Bin bin;
    if (!bin.Find(base, Element<kBucketStride>(half.cells + kFirstBucketCell, bucket),
                  used.total_ticks)) {
      return FinishWrite(event, half, past.cost_ticks, bucket);
    }
    bin.Add(used.total_ticks);
    used.count = 0;
    bucket = used.next_used;
  }
  Bin cost;
  if (!cost.Find(base, half.cells[kCostCell], past.cost_ticks) ||
      (DWELL_UNLIKELY(event.used_counters != 0) && !half.counters.Peek())) {
    return FinishWrite(event, half, past.cost_ticks, kNoBucket);
  }
  if (DWELL_LIKELY(event.ready_at != kNoTick)) {
    const Tick delay_ticks = past.begin - event.ready_at;
    Bin delay;
    if (!delay.Find(base, half.cells[kDelayCell], delay_ticks))
      return FinishWrite(event, half, past.cost_ticks, kNoBucket);
    delay.Add(delay_ticks);
  }
  cost.Add(past.cost_ticks);
  if (DWELL_UNLIKELY(event.used_counters != 0)) AddCounts(event, At(base, half.counters.Peek()));
  half.EndWrite();
  event.first_used = kNoBucket;
  if (DWELL_UNLIKELY(event.extras != 0)) return FinishExtrasQuickly(event, past.end());
  SetInnermost(0);
}

}  // namespace

Ticket Begin(ProfileManager& profile, EventType type, Tick ready_at) noexcept {
  if (DWELL_UNLIKELY(innermost != 0)) return BeginNested(profile, type, ready_at, nullptr);
  MarkBusy();
  ThreadSlot* slot = this_thread.slot_on_cpu_ticks;
  if (DWELL_UNLIKELY(slot == nullptr)) return BeginOffCpuTicks(profile, type, ready_at);
  return BeginQuickly<OnCpuTicks>(*slot, profile, type, ready_at);
}

void EndInnermost(Ticket ticket) noexcept { EndQuickly<OnCpuTicks>(ticket); }

void EndOther(Ticket ticket) noexcept {
  innermost == OnOtherClock::Word(ticket) ? EndQuickly<OnOtherClock>(ticket) : End(ticket, Now());
}

}  // namespace dwell::internal
