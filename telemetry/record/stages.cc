#include "telemetry/record/stages.h"

#include <utility>

#include "dwell/event.h"

namespace dwell::internal {
namespace {

float LengthOf(const FlowStage& stage) { return stage.delay_ticks + stage.cost_ticks; }

// `event` is on the calling thread. Its note says nothing of the end.
StageEnds::Note NoteSoFar(const OpenEvent& event) {
  StageEnds::Note note{{event.more.stage.seq, event.more.flow_key.load(std::memory_order_relaxed),
                        static_cast<std::uint8_t>(event.id().type()), 0},
                       kNoTick,
                       kNoTick,
                       0};
  if (const EarlierRuns& earlier = event.more.earlier;
      event.was_suspended() && earlier.buckets != 0) {
    note.head.suspended_for = static_cast<std::uint8_t>(Index(earlier.bucket) + 1);
    note.first_suspended_at = earlier.first_suspended_at;
    note.suspended_ticks = earlier.suspended_ticks;
  }
  return note;
}

// Empty if the event ended so long ago that its note is gone.
std::optional<StageEnds::Note> FindNote(const FlowState& flow) {
  const Segment segment = *this_thread.segment;
  for (std::size_t depth = 0; depth < kMaxNesting; ++depth) {
    const OpenEvent* own = segment.FrameOf(*this_thread.slot, depth);
    if (own == nullptr || Peek(own->seq) == 0) break;
    if ((own->extras & kIsStage) != 0 &&
        own->more.stage == StageName{flow.open_seq, flow.open_thread})
      return NoteSoFar(*own);
  }

  ThreadSlot* slot = segment.Thread((flow.open_thread - 1U) % kMaxThreads);
  const StageEnds* ends = slot != nullptr ? segment.Find(slot->stage_ends.Load()) : nullptr;
  if (ends == nullptr) return std::nullopt;
  for (std::size_t depth = 0; const OpenEvent* other = segment.FrameOf(*slot, depth); ++depth) {
    const StageEnds::Head head{flow.open_seq, other->more.flow_key.load(),
                               static_cast<std::uint8_t>(other->id().type()), 0};
    if (static_cast<std::uint32_t>(other->seq.load()) == flow.open_seq)
      return StageEnds::Note{head, kNoTick, kNoTick, 0};
  }
  if (const std::optional<StageEnds::Note> note = ends->FindRecent(flow.open_seq)) return note;
  // It is ending at this very moment.
  if (static_cast<std::uint32_t>(slot->last_seq.load()) - flow.open_seq < StageEnds::kRecent)
    return StageEnds::Note{{flow.open_seq, 0, flow.open_type, 0}, kNoTick, kNoTick, 0};
  return ends->FindLong(flow.open_seq);
}

[[gnu::noinline]] bool MakeStageEnds() {
  ThreadSlot& slot = *this_thread.slot;
  slot.stage_ends.Publish(this_thread.segment->Allocate<StageEnds>(Use::kStatistics));
  return static_cast<bool>(slot.stage_ends.Peek());
}

// The flow has no stage open.
DWELL_INLINE void OpenStage(FlowState& flow, OpenEvent& event) {
  if ((event.extras & kIsStage) == 0) {
    if (DWELL_UNLIKELY(!this_thread.slot->stage_ends.Peek()) && !MakeStageEnds())
      return SetWait(flow, Bucket{});
    event.extras |= kIsStage;
    event.series_id.store(event.id().WithFlow(flow.type + 1U).word, std::memory_order_relaxed);
    event.more.stage = {static_cast<std::uint32_t>(Peek(event.seq)),
                        static_cast<std::uint16_t>(this_thread.slot->index + 1)};
  }
  const Tick began_at = std::max(event.began_at(), flow.stamp);
  flow.open_delay_ticks = AsLength(began_at - flow.stamp);
  flow.stamp = began_at;
  flow.open_seq = event.more.stage.seq;
  flow.open_thread = event.more.stage.thread;
  flow.open_type = static_cast<std::uint8_t>(event.id().type());
  flow.open_waited_for = std::exchange(flow.waits_for, 0);
}

}  // namespace

void KeepIfLonger(FlowState& flow, FlowStage stage) noexcept {
  FlowStage* shortest = std::ranges::min_element(flow.stages, {}, LengthOf);
  const FlowStage lost = LengthOf(stage) > LengthOf(*shortest) ? *shortest : stage;
  flow.other_delay_ticks += lost.delay_ticks;
  flow.other_cost_ticks += lost.cost_ticks;
  if (LengthOf(stage) <= LengthOf(*shortest)) return;
  constexpr std::size_t kLast = FlowState::kKeptStages - 1;
  for (std::size_t i = shortest - flow.stages; i < kLast; ++i) {
    flow.stages[i] = flow.stages[i + 1];
    flow.other_before[i] = ToShortFloat(FromShortFloat(flow.other_before[i + 1]) + LengthOf(lost));
  }
  flow.stages[kLast] = stage;
  flow.other_before[kLast] = ToShortFloat(flow.other_delay_ticks + flow.other_cost_ticks);
}

void CloseStageInFull(FlowState& flow, Tick now) noexcept {
  const std::optional<StageEnds::Note> note = FindNote(flow);
  if (!note)
    return Keep(flow, TakeOpenStage(flow, {flow.open_seq, 0, flow.open_type, 0}, flow.stamp));
  const Tick at = note->ended_at != kNoTick ? note->ended_at : now != kNoTick ? now : Now();

  // An event that was suspended is two stages, with all of its suspended time between them.
  if (const Tick from = note->first_suspended_at;
      note->head.suspended_for != 0 && from >= flow.stamp && from < at) {
    const std::uint16_t thread = flow.open_thread;
    Measure(flow, TakeOpenStage(flow, note->head, from));
    const Tick waited_ticks = note->ended_at == kNoTick && note->suspended_ticks == 0
                                  ? at - from
                                  : std::min(note->suspended_ticks, at - from);
    flow.stamp += waited_ticks;
    flow.open_delay_ticks = AsLength(waited_ticks);
    flow.open_thread = thread;
    flow.open_waited_for = note->head.suspended_for;
  }
  Measure(flow, TakeOpenStage(flow, note->head, at));
}

void CloseStage(FlowState& flow) noexcept {
  WhileBusy([&](OpenEvent* open) {
    if (HasSlot(open)) CloseOpenStage(flow, kNoTick);
  });
}

Tick ReadyAtOf(FlowState& flow) noexcept {
  // A wait for something else is no delay in scheduling the event.
  const bool is_queued = flow.waits_for == 0;
  if (flow.open_thread != 0) {
    WhileBusy([&](OpenEvent * open) __attribute__((always_inline)) {
      if (HasSlot(open)) CloseOpenStage(flow, kNoTick);
    });
  }
  return is_queued && flow.open_thread == 0 ? flow.stamp : kNoTick;
}

void Join(Ticket ticket, FlowState& flow) noexcept {
  // The time of an event that is not measured must not pass for queueing.
  if (ticket.frame == nullptr || !IsOpen(ticket))
    return flow.waits_for == 0 ? SetWait(flow, Bucket{}) : void();
  auto& event = static_cast<OpenEvent&>(*ticket.frame);
  WhileBusy([&](OpenEvent * /*open*/) __attribute__((always_inline)) {
    if (flow.open_thread != 0) {
      if ((event.extras & kIsStage) != 0 &&
          event.more.stage == StageName{flow.open_seq, flow.open_thread})
        return;
      CloseOpenStage(flow, kNoTick);
    }
    OpenStage(flow, event);
  });
}

}  // namespace dwell::internal
