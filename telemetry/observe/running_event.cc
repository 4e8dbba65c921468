#include "telemetry/observe/running_event.h"

namespace dwell::internal {
namespace {

std::optional<Bucket> BucketIn(const std::atomic<std::uint32_t>& link) {
  const std::uint32_t bucket = link.load(std::memory_order_relaxed);
  return bucket == kNoBucket ? std::nullopt : std::optional(BucketAt(bucket / kBucketStride));
}

}  // namespace

std::optional<RunningEvent> ReadRunningEvent(Segment segment, std::size_t thread_index,
                                             ThreadSlot& slot, std::size_t depth,
                                             Tick now) noexcept {
  const OpenEvent* open = segment.FrameOf(slot, depth);
  const std::uint64_t seq =
      open != nullptr ? open->seq.load(std::memory_order_acquire) : 0;  // Pairs with OpenFrame.
  if (seq == 0) return std::nullopt;
  const Tick begin = open->began_at();
  const SeriesId id = open->id();
  const RunningEvent event{.process = SlotOwner::Process(slot.owner.load()),
                           .thread_index = static_cast<int>(thread_index),
                           .tid = slot.tid.load(),
                           .seq = seq,
                           .id = id,
                           .begin = begin,
                           .age_ticks = now > begin ? now - begin : 0,
                           .threshold_ticks = segment.header().settings.ThresholdTicks(id),
                           .open_bucket = BucketIn(open->open_cost),
                           .last_lap = BucketIn(open->last_lap)};
  std::atomic_thread_fence(std::memory_order_acquire);  // Pairs with CloseFrame.
  if (open->seq.load(std::memory_order_relaxed) != seq || open->orphaned_seq.load() == seq)
    return std::nullopt;
  return event;
}

bool IsStillRunning(Segment segment, int thread_index, std::uint64_t seq) noexcept {
  bool running = false;
  if (ThreadSlot* slot = segment.Thread(thread_index)) {
    ForEachRunningEvent(
        segment, thread_index, *slot, kNoTick,
        [&](std::size_t /*depth*/, const RunningEvent& event) { running |= event.seq == seq; });
  }
  return running;
}

}  // namespace dwell::internal
