#include "telemetry/record/suspension.h"

#include "dwell/event.h"
#include "telemetry/record/extras.h"
#include "telemetry/record/frames.h"
#include "telemetry/record/full_path.h"
#include "telemetry/record/history.h"
#include "telemetry/record/overrun.h"
#include "telemetry/record/recorder.h"
#include "telemetry/record/run_services.h"
#include "telemetry/record/slotless_events.h"

namespace dwell::internal {
namespace {

using format::HealthCounter;

// The free frames are a stack that any thread pushes and pops. The word holds the top one's offset,
// under a count of the changes, so that a pop notices if the same top has come back meanwhile.
std::uint64_t NextTop(std::uint64_t top, std::uint32_t offset) {
  return ((top >> 32) + 1) << 32 | offset;
}

OpenEvent* TakeFreeFrame(const Segment* segment) {
  std::atomic<std::uint64_t>& free = segment->header().free_frames;
  for (std::uint64_t top = free.load();
       OpenEvent* frame = segment->Find(Offset<OpenEvent>{static_cast<std::uint32_t>(top)});) {
    if (free.compare_exchange_weak(top, NextTop(top, frame->next_parked.load()))) return frame;
  }
  OpenEvent* frame = segment->Find(segment->Allocate<OpenEvent>(Use::kStatistics));
  if (frame == nullptr) return nullptr;
  frame->first_used = kNoBucket;
  frame->depth = OpenEvent::kParked;
  return frame;
}

// `to` has no bucket, count or tag.
void CopyContents(OpenEvent& from, OpenEvent& to) {
  ForEachUsedBucket(from, from.first_used, kNoBucket,
                    [&to](std::size_t index, const BucketSlot& slot) { to.buckets[index] = slot; });
  ForEachUsedCounter(from.used_counters,
                     [&](std::size_t index) { to.counts[index] = from.counts[index]; });
  const std::size_t tags = Peek(from.tag_count);
  for (std::size_t i = 0; i < tags; ++i) to.tags[i].Store(from.tags[i].Peek());
  to.tag_count.store(tags, std::memory_order_release);  // Pairs with the load in ReadTags.
  to.first_used = from.first_used;
  to.used_counters = from.used_counters;
  to.cursor = from.cursor;
  to.ready_at = from.ready_at;
  to.nested_ticks = from.nested_ticks;
  to.last_lap.store(from.last_lap.load(std::memory_order_relaxed), std::memory_order_relaxed);
  to.extras = from.extras;
  to.more.flow_key.store(from.more.flow_key.load(std::memory_order_relaxed),
                         std::memory_order_relaxed);
  to.more.stage = from.more.stage;
  to.more.home = from.more.home;
  to.more.earlier = from.more.earlier;
  std::ranges::copy(from.more.keys, to.more.keys);
  if ((from.extras & kHasLabels) != 0) std::ranges::copy(from.more.labels, to.more.labels);
}

}  // namespace

void Recorder::EndRun(OpenEvent& event, Tick ended_at, bool is_known) noexcept {
  const PastEvent run{Peek(event.seq), event.began_at(), ended_at - event.began_at(), event.id()};
  Remember(segment_, slot_, event, ended_at, is_known ? 0U : HistoryEntry::kEndUnknown);
  if (event.depth == 0) slot_.full_path_ended_at = ended_at;
  if (OpenEvent* parent = ParentOf(event)) {
    parent->cursor += run.cost_ticks;
    parent->nested_ticks += run.cost_ticks;
    parent->trigger_at = 0;
  }

  const Tick threshold_ticks = header().settings.ThresholdTicks(run.id);
  if (is_known && run.cost_ticks > threshold_ticks) slot_.waves.culprit = run;
  EventRun& longest = event.more.earlier.longest;
  if (run.cost_ticks < longest.event.cost_ticks) return;
  longest.thread_index = static_cast<std::int32_t>(slot_.index);
  longest.tid = slot_.tid.load(std::memory_order_relaxed);
  longest.event = run;
  longest.after.at = kNoTick;
  // Only a run so long could be what makes the event slow, and is worth a reading.
  if (!is_known || run.cost_ticks < threshold_ticks / 2) return;
  Increase(slot_.slow_events, 1);
  longest.before = event.kept_for_seq == run.seq ? event.kept_baseline : slot_.own.baseline;
  longest.after = {};
  if (Read(ThreadServices::Edge::kEnd, run.id.resource(), run.cost_ticks, longest.after))
    Adopt(longest.after, ParentOf(event), /*usual=*/false);
}

OpenEvent* ParkEvent(OpenEvent& event, std::optional<Bucket> bucket, Site site) noexcept {
  const Tick now = std::max(Now(), event.cursor);
  EarlierRuns& earlier = event.more.earlier;
  if (!event.was_suspended()) {
    earlier.began_at = event.began_at();
    earlier.first_suspended_at = now;
    earlier.charged_ticks = earlier.suspended_ticks = earlier.buckets =
        earlier.longest.event.cost_ticks = 0;
    earlier.was_left_open = false;
    event.extras |= kWasSuspended;
  }
  earlier.suspended_at = now;
  earlier.was_left_open |= !bucket;
  earlier.is_waiting = bucket.has_value();
  if (bucket) {
    earlier.buckets |= std::uint64_t{1} << Index(*bucket);
    earlier.bucket = *bucket;
    earlier.site = site;
  }
  ThreadSlot& slot = *this_thread.slot;
  HostThreadServices services(slot);
  Recorder(*this_thread.segment, slot, kEmbeddedProcess, services)
      .EndRun(event, now, bucket.has_value());

  OpenEvent* parked = TakeFreeFrame(this_thread.segment);
  if (parked != nullptr) {
    CopyContents(event, *parked);
    parked->parked_in = this_thread.segment;
    parked->series_id.store(Peek(event.series_id), std::memory_order_relaxed);
    parked->more.earlier.charged_ticks = Overrun::ChargedTicks(event);
    parked->seq.store(Peek(event.seq));
  } else {
    CountLoss(HealthCounter::kUnrecorded);
  }
  if ((event.extras & kIsStage) != 0) NoteStageEnd(event, parked != nullptr ? kNoTick : now);
  ClearExtras(event);
  ClearFrame(event);
  return parked;
}

void FreeParked(OpenEvent& parked) noexcept {
  const Segment segment = *static_cast<const Segment*>(parked.parked_in);
  ClearExtras(parked);
  ClearFrame(parked);
  std::atomic<std::uint64_t>& free = segment.header().free_frames;
  std::uint64_t top = free.load();
  do {
    parked.next_parked.store(static_cast<std::uint32_t>(top));
  } while (!free.compare_exchange_weak(top, NextTop(top, segment.OffsetOf(parked).bytes)));
}

bool UnparkEvent(OpenEvent& parked, OpenEvent*& open) noexcept {
  const EarlierRuns& earlier = parked.more.earlier;
  const SeriesId id = parked.id();
  // One from before the last Start may be on another clock.
  const Ticket ticket = earlier.began_at >= attachment.oldest_stamp.load() &&
                                parked.parked_in == attachment.segment.load()
                            ? OpenFrameFor(id.resource(), id.type(), open)
                            : Ticket{};
  if (ticket.frame != nullptr) {
    OpenEvent& event = *open;
    const Tick waited_ticks = event.began_at() - std::min(earlier.suspended_at, event.began_at());
    CopyContents(parked, event);
    this_thread.slot->gaps.Withdraw(ticket.seq);
    if (earlier.is_waiting) {
      event.more.earlier.suspended_ticks += waited_ticks;
      event.Claim(static_cast<std::uint32_t>(earlier.bucket), event.cursor + waited_ticks,
                  earlier.site);
    }
  }
  FreeParked(parked);
  return ticket.frame != nullptr;
}

Ticket Resume(Ticket ticket) noexcept {
  auto& event = static_cast<OpenEvent&>(*ticket.frame);
  const std::intptr_t word = innermost;
  if (IsSlotless(ticket) || word == kBusy) return ticket;
  MarkBusy();
  OpenEvent* open = EventOf(word);
  OpenEvent* parked =
      IsParked(event) ? (event.Holds(ticket.seq) ? &event : nullptr) : TakeLeftOpen(ticket);
  if (parked != nullptr) {
    const EventHome home = parked->more.home;
    ParkLeftOpen(open, StackPointerOfCaller(),
                 (parked->extras & kIsOffStack) != 0 ? &home : nullptr);
    ticket = UnparkEvent(*parked, open) ? Ticket{open, Peek(open->seq)} : Ticket{};
    if (ticket.frame != nullptr) open->more.home.stack_pointer = StackPointerOfCaller();
  }
  SetInnermost(parked != nullptr ? WordOf(open) : word);
  return ticket;
}

Ticket Suspend(Ticket ticket, Bucket bucket, Site site) noexcept {
  if (!IsSlotless(ticket) && !IsParked(static_cast<OpenEvent&>(*ticket.frame)) &&
      !ticket.frame->Holds(ticket.seq))
    ticket = Resume(ticket);  // It may have been left open before.
  if (ticket.frame == nullptr || !IsOpen(ticket)) return ticket;
  auto& event = static_cast<OpenEvent&>(*ticket.frame);
  OpenEvent* open = EventOf(innermost);
  MarkBusy();
  ParkLeftOpen(open, UINTPTR_MAX, nullptr, &event);
  while (open != &event) open = Abandon(*open);
  OpenEvent* parked = ParkEvent(event, bucket, site);
  SetInnermost(
      WordOf(this_thread.segment->FrameOf(*this_thread.slot, std::size_t{event.depth} - 1)));
  return {parked, ticket.seq};
}

}  // namespace dwell::internal
