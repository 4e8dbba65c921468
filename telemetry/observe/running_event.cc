#include "telemetry/observe/running_event.h"

#include <cstring>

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
  const Tick begin = slot.loop.CountsFrom(open->began_at());
  if (begin == kNoTick) return std::nullopt;
  const Tick age_ticks = now > begin ? now - begin : 0;
  const SeriesId id = open->id();
  const RunningEvent event{
      .process = SlotOwner::Process(slot.owner.load()),
      .thread_index = static_cast<int>(thread_index),
      .tid = slot.tid.load(),
      .seq = seq,
      .id = id,
      .begin = begin,
      .age_ticks = age_ticks,
      .own_age_ticks =
          age_ticks - std::min(open->charged_ticks.load(std::memory_order_relaxed), age_ticks),
      .threshold_ticks = segment.header().settings.ThresholdTicks(id),
      .depth = depth,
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

bool IsFoundIdle(Segment segment, const RunningEvent& event) noexcept {
  const ThreadSlot* slot = segment.Thread(event.thread_index);
  return slot != nullptr && slot->outermost.seq.load() == event.seq &&
         slot->loop.CountsFrom(slot->outermost.began_at()) == kNoTick;
}

std::unique_ptr<RequestBytes> ReadRequest(Segment segment, const RunningEvent& event) {
  const ThreadSlot* slot = segment.Thread(event.thread_index);
  const RequestBuffers* buffers =
      slot != nullptr ? segment.Find(slot->loop.buffers.Load()) : nullptr;
  if (buffers == nullptr) return nullptr;
  // A copy that was made while the thread read on would mix two requests.
  auto request = std::make_unique<RequestBytes>(buffers->Latest());
  const bool is_whole = std::memcmp(request.get(), &buffers->Latest(), request->used_bytes()) == 0;
  return is_whole && request->seq == event.seq ? std::move(request) : nullptr;
}

std::vector<TagText> ReadTags(Segment segment, const RunningEvent& event) {
  ThreadSlot* slot = segment.Thread(event.thread_index);
  const OpenEvent* open = slot != nullptr ? segment.FrameOf(*slot, event.depth) : nullptr;
  if (open == nullptr) return {};
  std::vector<TagText> tags;
  const std::size_t count = open->tag_count.load(std::memory_order_acquire);  // Pairs with AddTag.
  for (std::size_t i = 0; i < std::min(count, kMaxTags); ++i) {
    if (const std::optional<TagText> tag = open->tags[i].Load()) tags.push_back(*tag);
  }
  if (open->seq.load() != event.seq) tags.clear();
  return tags;
}

}  // namespace dwell::internal
