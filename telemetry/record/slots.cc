#include "telemetry/record/slots.h"

#include <bit>

#include "telemetry/record/frames.h"

namespace dwell::internal {
namespace {

constexpr std::size_t kSmallestPage = 4096;

ThreadSlot* TakeOver(Segment segment, std::uint32_t from, std::size_t process) {
  for (std::size_t index = 0; index < segment.thread_count(); ++index) {
    ThreadSlot* slot = segment.Thread(index);
    std::uint32_t owner = from;
    if (slot != nullptr && slot->owner.load() == from &&
        slot->owner.compare_exchange_strong(owner, SlotOwner::InUse(process))) {
      return slot;
    }
  }
  return nullptr;
}

ThreadSlot* MakeSlot(Segment segment, std::size_t process) {
  SegmentHeader& header = segment.header();
  if (segment.thread_count() >= header.thread_limit.load()) {
    header.reached_limit.store(1);
    header.doorbell.PostWork();
    return nullptr;
  }
  const Offset<ThreadSlot> offset = segment.Allocate<ThreadSlot>(Use::kThread);
  const std::uint32_t index = offset ? header.thread_count.fetch_add(1) : kMaxThreads;
  if (index >= std::min<std::size_t>(header.thread_limit.load(), kMaxThreads)) return nullptr;
  ThreadSlot& slot = segment.At(offset);
  slot.index = index;
  slot.outermost.first_used = kNoBucket;
  slot.owner.store(SlotOwner::InUse(process));
  header.threads[index].Publish(offset);
  return &slot;
}

}  // namespace

ThreadSlot* ClaimSlot(Segment segment, std::size_t process, int tid) noexcept {
  ThreadSlot* slot = TakeOver(segment, SlotOwner::Idle(process), process);
  if (slot == nullptr) slot = TakeOver(segment, SlotOwner::kNobody, process);
  if (slot == nullptr) slot = MakeSlot(segment, process);
  if (slot == nullptr) return nullptr;
  ResetFrame(slot->outermost);  // Its last process may have died in an event.
  slot->run_number = 0;
  slot->checked_at.store(ThreadSlot::kLongAgo);
  slot->first_seq.store(Peek(slot->last_seq) + 1);
  slot->generation.fetch_add(1);
  slot->tid.store(tid);
  return slot;
}

void ReleaseSlot(ThreadSlot& slot, std::size_t process) noexcept {
  slot.tid.store(0);
  slot.owner.store(SlotOwner::Idle(process));
}

SeriesId FindOrAddSeries(Segment segment, ThreadSlot& slot, std::size_t resource,
                         EventType type) noexcept {
  DWELL_ASSERT(resource < kMaxResources);
  return FindOrAddSeries(segment, slot, {SeriesKind::kEvent, resource, Index(type)});
}

SeriesId FindOrAddSeries(Segment segment, ThreadSlot& slot, SeriesName name) noexcept {
  Offset<SeriesRow>& row = slot.RowOf(name);
  if (!row && name.kind == SeriesKind::kEvent && name.row != 0)
    segment.header().has_resources.set(1);
  if (!row) row = segment.Allocate<SeriesRow>(Use::kStatistics);
  if (!row) return SeriesId::Of(name, {});

  Offset<Series>& offset = segment.At(row).series[name.column];
  if (!offset && (offset = segment.Allocate<Series>(Use::kStatistics))) {
    Series& series = segment.At(offset);
    series.id = SeriesId::Of(name, offset);
    series.writable.Publish(segment.OffsetOf(series.halves[0]));
    series.next.Publish(slot.first_series.Peek());
    slot.first_series.Publish(offset);
  }
  return SeriesId::Of(name, offset);
}

OpenEvent* FindOrAddFrame(Segment segment, ThreadSlot& slot, std::size_t depth) noexcept {
  DWELL_ASSERT(depth < kMaxNesting);
  if (OpenEvent* frame = segment.FrameOf(slot, depth)) return frame;
  const Offset<OpenEvent> offset = segment.Allocate<OpenEvent>(Use::kThread);
  if (!offset) return nullptr;
  OpenEvent& frame = segment.At(offset);
  frame.first_used = kNoBucket;
  frame.depth = static_cast<std::uint32_t>(depth);
  slot.nested[depth - 1].Publish(offset);
  return &frame;
}

std::span<char> FindOrAddMemory(Segment segment, CaptureRing& ring, Use use) noexcept {
  if (ring.bytes.Peek()) return segment.MemoryOf(ring);
  // Each ring takes a small share of what is left, so that a daemon's last threads get one too.
  const bool slow = use == Use::kSlowRing;
  const std::size_t capacity = std::bit_floor(
      std::clamp<std::size_t>(segment.BytesLeftFor(use) / (slow ? 256 : 16),
                              CaptureRing::kSmallestBytes, slow ? 256 << 10 : 16 << 20));
  ring.capacity.store(static_cast<std::uint32_t>(capacity), std::memory_order_relaxed);
  ring.bytes.Publish(segment.Allocate<char>(use, capacity));
  return segment.MemoryOf(ring);
}

void TouchPages(void* memory, std::size_t bytes) noexcept {
  for (std::size_t offset = 0; offset < bytes; offset += kSmallestPage) {
    __atomic_fetch_or(static_cast<volatile char*>(memory) + offset, 0, __ATOMIC_RELAXED);
  }
}

}  // namespace dwell::internal
