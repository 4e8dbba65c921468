#include "telemetry/record/full_path.h"

#include <algorithm>

#include "telemetry/record/extras.h"
#include "telemetry/record/frames.h"
#include "telemetry/record/gaps.h"
#include "telemetry/record/managers.h"
#include "telemetry/record/quick_bins.h"
#include "telemetry/record/recorder.h"
#include "telemetry/record/run_services.h"
#include "telemetry/record/series_writer.h"
#include "telemetry/record/slotless_events.h"
#include "telemetry/record/slots.h"
#include "telemetry/record/suspension.h"
#include "telemetry/record/this_thread.h"

namespace dwell {
namespace internal {
namespace {

using format::HealthCounter;

// The order matters: whoever asks for a check first changes what is to be checked.
void Check(std::size_t resource, OpenEvent* open, Tick now) {
  const Segment segment = *this_thread.segment;
  ThreadSlot& slot = *this_thread.slot;
  if (this_thread.segment != attachment.segment.load())
    return;  // Until its open events have ended.
  slot.checked_at.store(now);
  const BorrowedServices run;
  if (!run) return;
  const bool woke_scanner = segment.header().doorbell.WakeIfParked(now);
  run->OpenOrCloseOwnCounters(slot, resource);
  HostThreadServices services(slot);
  Recorder(segment, slot, kEmbeddedProcess, services).Check(resource, open, woke_scanner);
}

Ticket OpenEventIn(ProfileManager& profile, EventType type, Tick ready_at, const Tick* began_at,
                   OpenEvent*& open) {
  while (open != nullptr && open->orphaned_seq.load() == open->seq.load()) open = Abandon(*open);
  if (!IsRunning()) return {};
  const std::size_t resource = Managers::IndexOf(profile);
  const std::size_t depth = open != nullptr ? open->depth + 1 : 0;
  if (depth == kMaxNesting) {
    CountLoss(HealthCounter::kTooDeep);
    return {};
  }
  OpenEvent* event = EnsureSlot(open != nullptr)
                         ? FindOrAddFrame(*this_thread.segment, *this_thread.slot, depth)
                         : nullptr;
  ThreadSlot* slot = this_thread.slot;
  const SeriesId id = event != nullptr
                          ? FindOrAddSeries(*this_thread.segment, *slot, resource, type)
                          : SeriesId::Of(resource, type, {});

  Tick now = Now();
  if (event != nullptr && slot->IsCheckDue(now, Managers::BaselineIntervalTicks(profile))) {
    Check(resource, open, now);
    now = Now();
  }
  const Tick opened_at = std::exchange(now, began_at != nullptr ? *began_at : now);
  if (ready_at > now) {
    CountLoss(HealthCounter::kClockAnomalies);
    ready_at = kNoTick;
  }
  if (event == nullptr) return BeginSlotless(id, ready_at, now);
  this_thread.slot_on_cpu_ticks = use_cpu_ticks.load(std::memory_order_relaxed) ? slot : nullptr;
  event->backdated_ticks = opened_at - std::min(now, opened_at);
  event->charged_ticks.store(event->backdated_ticks, std::memory_order_relaxed);
  if (const Tick threshold_ticks = this_thread.segment->header().settings.ThresholdTicks(id);
      depth == 0 && IsGapCheckDue(*slot, now, threshold_ticks)) {
    CheckGap(*this_thread.segment, *slot, now, threshold_ticks,
             ready_at == kNoTick && event->backdated_ticks < threshold_ticks / 2);
  }
  open = event;
  return {event, OpenFrame(*slot, *event, id, ready_at, now, /*trigger_at=*/0)};
}

void AddSpanTo(SeriesId id, SpanType span, Tick began_at, Tick ended_at) {
  if (began_at == kNoTick) return;
  if (ended_at < began_at) return CountLoss(HealthCounter::kClockAnomalies);
  const Segment* segment = this_thread.segment;
  if (!id.series() || !AddValues(*segment, segment->At(id.series()),
                                 {{kFirstSpanCell + Index(span), ended_at - began_at}})) {
    CountLoss(HealthCounter::kUnrecorded);
  }
}

}  // namespace

Ticket BeginInFull(ProfileManager& profile, EventType type, Tick ready_at, const Tick* began_at,
                   OpenEvent* parent) noexcept {
  DWELL_ASSERT(innermost == kBusy);
  const Ticket ticket = OpenEventIn(profile, type, ready_at, began_at, parent);
  SetInnermost(WordOf(parent));
  return ticket;
}

Ticket OpenFrameFor(std::size_t resource, EventType type, OpenEvent*& open) noexcept {
  const Ticket ticket = OpenEventIn(Managers::At(resource), type, kNoTick, nullptr, open);
  if (!IsSlotless(ticket)) return ticket;
  EndSlotless(ticket, kNoTick);
  return {};
}

bool AddToSeries(SeriesName name, std::initializer_list<CellValue> values, bool is_slow) noexcept {
  const Segment segment = *this_thread.segment;
  Series* series = segment.Find(FindOrAddSeries(segment, *this_thread.slot, name).series());
  return series != nullptr && AddValues(segment, *series, values, is_slow);
}

Ticket BeginNested(ProfileManager& profile, EventType type, Tick ready_at,
                   const Tick* began_at) noexcept {
  const std::intptr_t word = innermost;
  if (word == kBusy) {
    CountReentry();
    return {};
  }
  MarkBusy();
  OpenEvent* open = EventOf(word);
  ParkLeftOpen(open, StackPointerOfCaller(), nullptr);
  return BeginInFull(profile, type, ready_at, began_at, open);
}

Ticket BeginAt(ProfileManager& profile, EventType type, Tick ready_at, Tick began_at) noexcept {
  return BeginNested(profile, type, ready_at, &began_at);
}

void FinishWrite(OpenEvent& event, SeriesHalf& half, Tick cost_ticks,
                 std::uint32_t bucket) noexcept {
  DWELL_ASSERT(innermost == kBusy && half.version.load() % 2 == 1);
  if (!AddEvent(*this_thread.segment, half, event, cost_ticks, bucket))
    CountLoss(HealthCounter::kUnrecorded);
  half.EndWrite();
  ClearFrame(event);
  FinishExtrasQuickly(event, event.began_at() + cost_ticks);
}

void End(Ticket ticket, Tick ended_at) noexcept {
  if (IsSlotless(ticket))
    return WhileBusy([&](OpenEvent* /*open*/) { EndSlotless(ticket, ended_at); });
  if (IsParked(static_cast<OpenEvent&>(*ticket.frame)) || ticket.frame->seq.load() != ticket.seq) {
    // Unless it is suspended or was left open, it was abandoned, and counted then.
    const Ticket resumed = Resume(ticket);
    if (resumed.frame == nullptr || (resumed.frame == ticket.frame && resumed.seq == ticket.seq))
      return;
    ticket = resumed;
    ended_at = std::max(ended_at, static_cast<OpenEvent&>(*ticket.frame).began_at());
  }
  auto& event = static_cast<OpenEvent&>(*ticket.frame);
  const std::intptr_t word = innermost;
  if (word == kBusy || !IsOwn(event)) {
    event.orphaned_seq.store(ticket.seq);
    return CountLoss(word == kBusy ? HealthCounter::kReentered : HealthCounter::kAbandoned);
  }
  MarkBusy();
  for (OpenEvent* open = EventOf(word); open != nullptr && open != &event;) {
    ParkLeftOpen(open, UINTPTR_MAX, nullptr, &event);
    if (open != &event) open = Abandon(*open);
  }

  const Segment segment = *this_thread.segment;
  ThreadSlot& slot = *this_thread.slot;
  HostThreadServices services(slot);
  const Tick cursor = event.cursor;
  const bool is_slow = Recorder(segment, slot, kEmbeddedProcess, services).End(event, ended_at);
  if (event.extras != 0) FinishExtras(event, std::max(ended_at, cursor), is_slow);
  if (Doorbell& doorbell = segment.header().doorbell; doorbell.has_work.load() != 0)
    doorbell.WakeIfParked(ended_at);
  SetInnermost(WordOf(segment.FrameOf(slot, std::size_t{event.depth} - 1)));
}

bool IsOpenHere(Ticket ticket) noexcept {
  if (innermost == kBusy) {
    CountReentry();
    return false;
  }
  return !IsSlotless(ticket) && ticket.frame->Holds(ticket.seq) &&
         IsOwn(static_cast<OpenEvent&>(*ticket.frame));
}

void AddCost(Ticket ticket, Bucket bucket, Tick ticks, Site site) noexcept {
  if (!IsOpenHere(ticket)) return;
  WhileBusy([&](OpenEvent* /*open*/) {
    // A difference taken the wrong way round is near 2^64.
    Frame& frame = *ticket.frame;
    if (ticks > INT64_MAX || ticks > UINT64_MAX - frame.cursor)
      return CountLoss(HealthCounter::kClockAnomalies);
    frame.Claim(static_cast<std::uint32_t>(bucket), frame.cursor + ticks, site);
  });
}

void AddSpan(Ticket ticket, SpanType span, Tick began_at) noexcept {
  if (!IsOpenHere(ticket)) return;
  WhileBusy([&](OpenEvent* /*open*/) {
    AddSpanTo(static_cast<OpenEvent&>(*ticket.frame).id(), span, began_at, Now());
  });
}

}  // namespace internal

void ProfileManager::RecordSpan(EventType type, SpanType span, Tick began_at,
                                Tick ended_at) noexcept {
  using namespace internal;
  if (mode() == Mode::kOff) return;
  WhileBusy([&](OpenEvent* open) {
    if (!IsRunning()) return;
    if (!EnsureSlot(open != nullptr)) return CountLoss(HealthCounter::kUnrecorded);
    AddSpanTo(FindOrAddSeries(*this_thread.segment, *this_thread.slot, index(), type), span,
              began_at, ended_at);
  });
}

void ProfileManager::PrepareThread(EventType type, std::initializer_list<Bucket> buckets,
                                   std::initializer_list<SpanType> spans) noexcept {
  using namespace internal;
  WhileBusy([&](OpenEvent* open) {
    if (index() < 0 || !IsRunning() || !EnsureSlot(open != nullptr)) return;
    const Segment segment = *this_thread.segment;
    ThreadSlot& slot = *this_thread.slot;
    if (Series* series = segment.Find(FindOrAddSeries(segment, slot, index(), type).series())) {
      PrepareCell(segment, *series, kDelayCell);
      PrepareCell(segment, *series, kCostCell);
      for (const Bucket bucket : buckets)
        PrepareCell(segment, *series, kFirstBucketCell + Index(bucket));
      for (const SpanType span : spans) PrepareCell(segment, *series, kFirstSpanCell + Index(span));
    }
    TouchPages(slot.outermost.buckets, sizeof slot.outermost.buckets);
    const std::span<char> ring = FindOrAddMemory(segment, slot.slow_ring, Use::kSlowRing);
    if (!ring.empty() && slot.slow_ring.empty()) TouchPages(ring.data(), kMaxCaptureBytes);
    if (mode() == Mode::kProfile) FindOrAddMemory(segment, slot.profile_ring, Use::kProfileRing);
    Check(index(), open, Now());
    if (open == nullptr)
      this_thread.slot_on_cpu_ticks =
          use_cpu_ticks.load(std::memory_order_relaxed) ? &slot : nullptr;
  });
}

}  // namespace dwell
