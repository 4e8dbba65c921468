// Closes the open stage of a flow. It is inline for the sake of the flows' own fast path.

#ifndef DWELL_TELEMETRY_RECORD_STAGES_H_
#define DWELL_TELEMETRY_RECORD_STAGES_H_

#include "dwell/flow.h"
#include "telemetry/record/quick_bins.h"
#include "telemetry/segment/flow_path.h"

namespace dwell::internal {

// Whether the thread has a slot in the attached segment, which it takes if need be.
DWELL_INLINE bool HasSlot(const OpenEvent* open) noexcept {
  const Segment* segment = attachment.segment.load(std::memory_order_relaxed);
  return DWELL_LIKELY(this_thread.segment == segment && segment != nullptr) ||
         EnsureSlot(open != nullptr);
}

// The rest is for a thread that has one, and is marked busy.

// For a flow with no room for another stage.
void KeepIfLonger(FlowState& flow, FlowStage stage) noexcept;

DWELL_INLINE void Keep(FlowState& flow, const FlowStage& stage) noexcept {
  if (DWELL_UNLIKELY(flow.stage_count >= FlowState::kKeptStages)) return KeepIfLonger(flow, stage);
  // A copy of the whole would go through the stack, and wait for the stores of its members.
  FlowStage& kept = flow.stages[flow.stage_count++];
  kept.delay_ticks = stage.delay_ticks;
  kept.cost_ticks = stage.cost_ticks;
  kept.seq = stage.seq;
  kept.thread = stage.thread;
  kept.type = stage.type;
  kept.waited_for = stage.waited_for;
}

DWELL_INLINE void Measure(FlowState& flow, const FlowStage& stage) noexcept {
  const CellValue wait{
      stage.waited_for == 0 ? kDelayCell : kFirstBucketCell + (stage.waited_for - 1U) % kMaxBuckets,
      TicksOf(stage.delay_ticks)};
  if (!AddQuickly({SeriesKind::kStage, flow.type, stage.type}, wait,
                  CellValue{kCostCell, TicksOf(stage.cost_ticks)}))
    CountLoss(format::HealthCounter::kUnrecorded);
  Keep(flow, stage);
}

// Ends the open stage at `at`.
DWELL_INLINE FlowStage TakeOpenStage(FlowState& flow, const StageEnds::Head& head,
                                     Tick at) noexcept {
  at = std::max(at, flow.stamp);
  const FlowStage stage{
      flow.open_delay_ticks, AsLength(at - flow.stamp), flow.open_seq, flow.open_thread, head.type,
      flow.open_waited_for};
  flow.stamp = at;
  flow.open_thread = 0;
  if (flow.key == 0) flow.key = head.key;
  return stage;
}

// For an event that is still open, or was suspended, or ended long ago. `now` may be kNoTick.
void CloseStageInFull(FlowState& flow, Tick now) noexcept;

DWELL_INLINE void CloseOpenStage(FlowState& flow, Tick now) noexcept {
  char* base = this_thread.segment_base;
  const Offset<ThreadSlot> thread =
      this_thread.segment->header().threads[(flow.open_thread - 1U) % kMaxThreads].Load();
  const Offset<StageEnds> ends =
      DWELL_LIKELY(thread) ? At(base, thread).stage_ends.Load() : Offset<StageEnds>{};
  if (DWELL_UNLIKELY(!ends)) return CloseStageInFull(flow, now);
  const std::optional<StageEnds::Note> note = At(base, ends).FindRecent(flow.open_seq);
  if (DWELL_UNLIKELY(!note || note->head.suspended_for != 0 || note->ended_at == kNoTick))
    return CloseStageInFull(flow, now);
  Measure(flow, TakeOpenStage(flow, note->head, note->ended_at));
}

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_STAGES_H_
