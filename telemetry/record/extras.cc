#include "telemetry/record/extras.h"

#include "telemetry/record/frames.h"
#include "telemetry/record/quick_bins.h"

namespace dwell::internal {
namespace {

DWELL_INLINE StageEnds::Note EndNoteOf(const OpenEvent& event, Tick ended_at) {
  const EventExtras& more = event.more;
  const std::uint16_t key =
      (event.extras & kHasMixedKeys) == 0 ? more.flow_key.load(std::memory_order_relaxed) : 0;
  return {
      {more.stage.seq, key, static_cast<std::uint8_t>(event.id().type()), 0}, ended_at, kNoTick, 0};
}

DWELL_INLINE void AddOwnNote(const StageEnds::Note& note, Tick cost_ticks) {
  At(this_thread.segment_base, this_thread.slot->stage_ends.Peek()).Add(note, cost_ticks);
}

}  // namespace

void NoteStageEnd(const OpenEvent& event, Tick ended_at) noexcept {
  StageEnds::Note note = EndNoteOf(event, ended_at);
  const Tick cost_ticks = ended_at != kNoTick ? ended_at - event.first_began_at() : 0;
  if (const EarlierRuns& earlier = event.more.earlier;
      event.was_suspended() && earlier.buckets != 0) {
    note.head.suspended_for = static_cast<std::uint8_t>(Index(earlier.bucket) + 1);
    note.first_suspended_at = earlier.first_suspended_at;
    note.suspended_ticks = earlier.suspended_ticks;
  }
  // So a stage that began in this very run is known by this thread's own table.
  if (event.more.stage.thread == this_thread.slot->index + 1 &&
      static_cast<std::uint32_t>(Peek(this_thread.slot->last_seq)) - note.head.seq <
          StageEnds::kRecent)
    return AddOwnNote(note, cost_ticks);
  const ThreadSlot* home =
      this_thread.segment->Thread((event.more.stage.thread - 1U) % kMaxThreads);
  StageEnds* ends = home != nullptr ? this_thread.segment->Find(home->stage_ends.Load()) : nullptr;
  if (ends != nullptr && ended_at != kNoTick) ends->AddFromAfar(note, cost_ticks);
}

void FinishExtras(OpenEvent& event, Tick ended_at, bool is_slow) noexcept {
  if ((event.extras & kIsStage) != 0) NoteStageEnd(event, ended_at);
  ForEachUsedCounter(event.extras & kKeyBits, [&](std::size_t type) {
    AddToKey(SeriesKind::kKeyOfEvents, event.more.keys[type], ended_at - event.first_began_at(),
             is_slow);
  });
  ClearExtras(event);
}

void FinishExtrasQuickly(OpenEvent& event, Tick ended_at) noexcept {
  const Tick cost_ticks = ended_at - event.began_at();
  if ((event.extras & kIsStage) != 0) AddOwnNote(EndNoteOf(event, ended_at), cost_ticks);
  ForEachUsedCounter(event.extras & kKeyBits, [&](std::size_t type) {
    AddToKey(SeriesKind::kKeyOfEvents, event.more.keys[type], cost_ticks, /*is_slow=*/false);
  });
  ClearExtras(event);
  SetInnermost(0);
}

}  // namespace dwell::internal
