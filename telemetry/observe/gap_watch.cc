#include "telemetry/observe/gap_watch.h"

#include "telemetry/history/history_reader.h"

namespace dwell::internal {

Hold HoldBefore(Gap gap, std::span<const Reading> readings, const PauseDetector& pauses,
                TickRate rate) noexcept {
  Hold hold = HoldAtEndOf(gap, readings, rate);
  // A pause held the event up only if the event began as soon as it could afterwards.
  const Tick slack_ticks =
      rate.Ticks(std::chrono::milliseconds(2)) + hold.runnable_ticks + hold.unplaced_ticks;
  hold.paused_ticks =
      std::max(hold.paused_ticks, pauses.PausedUntil(gap.from, gap.to, slack_ticks));
  return hold;
}

bool GapWatch::Look(const HeldEvent& thread, const ThreadSlot& slot, Segment segment,
                    const Baselines& baselines, const PauseDetector& pauses, TickRate rate,
                    HeldEvents& found) noexcept {
  const std::uint64_t count = slot.gaps.count();
  if (count == seen_) return false;
  std::array<Reading, Baselines::kKept> room;
  const std::span<const Reading> readings = baselines.CopyReadings(thread.thread_index, room);

  bool found_any = false;
  for (seen_ = count - std::min(count - seen_, Gaps::kKept - 1); seen_ != count; ++seen_) {
    const Gaps::Entry entry = slot.gaps.Read(seen_);
    const bool is_open = slot.outermost.seq.load() == entry.seq;
    const PastEvent event = entry.event.seq != 0 ? entry.event : LatestEvent(segment, slot);
    if (readings.empty() || readings.back().at < entry.gap.to) break;
    // The latest may be about to be kept, or to enter the history.
    if (is_open || (event.seq != entry.seq && seen_ + 1 == count)) break;

    const bool is_whole = event.seq == entry.seq && slot.gaps.count() - seen_ < Gaps::kKept &&
                          entry.gap.from < entry.gap.to && entry.gap.to <= event.begin;
    HeldEvent held = thread;
    held.event = event;
    held.gap = entry.gap;
    held.threshold_ticks = segment.header().settings.ThresholdTicks(event.id);
    // One that was slow by its own cost has a capture, with the gap in it.
    if (!is_whole || event.cost_ticks > held.threshold_ticks) continue;

    held.hold = HoldBefore(entry.gap, readings, pauses, rate);
    const Tick at_most_ticks = std::max(held.hold.TicksWithin(entry.gap), held.hold.unplaced_ticks);
    if (at_most_ticks <= held.threshold_ticks - event.cost_ticks) continue;
    if (!found.Push(held)) break;
    found_any = true;
  }
  return found_any;
}

}  // namespace dwell::internal
