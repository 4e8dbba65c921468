// Adds up the turns of a backlog, and shows them to the observer once it outlasts the threshold.

#ifndef DWELL_TELEMETRY_PRELOAD_BACKLOG_H_
#define DWELL_TELEMETRY_PRELOAD_BACKLOG_H_

#include "telemetry/preload/backlog_tracker.h"
#include "telemetry/record/frames.h"

namespace dwell::preload {

class Backlog {
 public:
  BacklogTracker& tracker() { return tracker_; }

  // For the wait that begins a turn.
  void NoteWait(bool came_at_once, bool was_full) {
    came_at_once_ = came_at_once;
    was_full_ = was_full;
  }

  // For a turn that is ending, before its frame is cleared.
  void NoteTurn(internal::ThreadSlot& slot, Tick ended_at, Tick threshold_ticks) {
    internal::OpenEvent& turn = slot.outermost;
    const Tick cost_ticks = ended_at - turn.began_at();
    // A slow turn is an incident of its own.
    const bool is_short = cost_ticks <= threshold_ticks;
    if (!tracker_.EndTurn(came_at_once_ && is_short, was_full_)) {
      first_seq_ = internal::Peek(turn.seq) + 1;
      begin_ = ended_at;
      turns_ = 0;
      return;
    }
    came_at_once_ = false;  // The turn after an idle park has no wait before it.

    if (turns_++ == 0) {
      cost_ticks_ = 0;
      for (Tick& ticks : bucket_ticks_) ticks = 0;
    }
    cost_ticks_ += cost_ticks;
    internal::ForEachUsedBucket(turn, turn.first_used, internal::kNoBucket,
                                [this](std::size_t index, const internal::BucketSlot& used) {
                                  bucket_ticks_[index % kBuckets] += used.total_ticks;
                                });
    if (turns_ < kFewestTurns || ended_at - begin_ <= threshold_ticks) return;

    internal::SharedBacklog& shared = slot.loop.backlog;
    shared.first_seq.set(first_seq_);
    shared.series_id.set(turn.id().word);
    shared.begin.set(begin_);
    shared.turns.set(turns_);
    shared.cost_ticks.set(cost_ticks_);
    for (std::size_t i = 0; i < kBuckets; ++i) shared.bucket_ticks[i].set(bucket_ticks_[i]);
    shared.end.set(ended_at);
  }

 private:
  static constexpr std::size_t kBuckets = internal::SharedBacklog::kBuckets;
  static constexpr std::uint64_t kFewestTurns = 3;

  BacklogTracker tracker_;
  bool came_at_once_ = false;
  bool was_full_ = false;

  std::uint64_t first_seq_ = 0;
  Tick begin_ = kNoTick;
  std::uint64_t turns_ = 0;
  Tick cost_ticks_ = 0;
  Tick bucket_ticks_[kBuckets] = {};
};

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_BACKLOG_H_
