#include "telemetry/record/history.h"

namespace dwell::internal {
namespace {

// A place in the queue is out of step only if a thread was preempted or killed while using it.
constexpr int kQueueAttempts = 4;

std::atomic<std::uint32_t>& PlaceInQueue(Segment segment, std::uint64_t position) {
  const HistoryPool& pool = segment.header().history;
  const std::uint64_t index = position % std::max<std::uint32_t>(pool.count, 1);
  return segment.At(Offset<std::atomic<std::uint32_t>>{
      static_cast<std::uint32_t>(pool.queue + index * sizeof(std::uint32_t))});
}

// None if other threads hold them all.
Offset<HistoryChunk> TakeChunk(Segment segment) {
  HistoryPool& pool = segment.header().history;
  if (pool.handed_out.load() < pool.count) {
    if (const std::uint32_t index = pool.handed_out.fetch_add(1); index < pool.count)
      return {static_cast<std::uint32_t>(pool.chunks + index * HistoryChunk::kBytes)};
  }
  for (int attempt = 0; attempt < kQueueAttempts && pool.front.load() < pool.back.load();
       ++attempt) {
    if (const std::uint32_t chunk = PlaceInQueue(segment, pool.front.fetch_add(1)).exchange(0))
      return {chunk};
  }
  return {};
}

// A chunk that it finds in its place goes to the next, so that none is lost.
void GiveBack(Segment segment, std::uint32_t chunk) {
  for (int attempt = 0; attempt < kQueueAttempts && chunk != 0; ++attempt)
    chunk = PlaceInQueue(segment, segment.header().history.back.fetch_add(1)).exchange(chunk);
}

void Copy(const HistoryEntry& from, HistoryEntry& to) {
  to.begin.set(from.begin.get());
  to.seq.set(from.seq.get());
  to.what.set(from.what.get());
  to.cost_ticks.set(from.cost_ticks.get());
}

// After each step a reader finds a whole chain, so the process may die at any of them.
[[gnu::noinline]] void MoveToNextChunk(Segment segment, ThreadSlot& slot) {
  ThreadHistoryState& history = slot.history;
  ThreadHistoryStore& store = slot.history_store;
  for (std::size_t age = kRecentEvents; age > 0; --age)
    Copy(RecentEntry(segment, slot, age), store.earlier[age - 1]);

  const Offset<HistoryChunk> own = segment.OffsetOf(store.own);
  const Offset<HistoryChunk> old = history.chunk.Peek();
  std::uint32_t old_version = 0;
  if (old) {
    HistoryChunk& full = segment.At(old);
    old_version = full.version.load(std::memory_order_relaxed);
    if (full.count.load(std::memory_order_relaxed) == HistoryChunk::kOpen) {
      const std::uint32_t bytes = history.next.load(std::memory_order_relaxed) - old.bytes;
      full.count.store(static_cast<std::uint32_t>((bytes - sizeof full) / sizeof(HistoryEntry)),
                       std::memory_order_release);
    }
  }
  history.first = history.end = 0;
  history.next.store(0, std::memory_order_release);

  const Offset<HistoryChunk> taken = old ? TakeChunk(segment) : Offset<HistoryChunk>{};
  const Offset<HistoryChunk> offset = taken ? taken : own;
  HistoryChunk& chunk = segment.At(offset);
  const std::size_t process = SlotOwner::Process(slot.owner.load()) % kMaxProcesses;
  const std::uint32_t version = chunk.version.load(std::memory_order_relaxed) | 1;
  chunk.version.store(version, std::memory_order_relaxed);
  std::atomic_thread_fence(std::memory_order_release);  // Pairs with the reader's fence.
  chunk.count.store(HistoryChunk::kOpen, std::memory_order_relaxed);
  chunk.previous.set(old.bytes);
  chunk.previous_version.set(old_version);
  chunk.thread_index.set(slot.index);
  chunk.tid.set(slot.tid.load(std::memory_order_relaxed));
  chunk.process.set(static_cast<std::uint32_t>(process));
  chunk.pid.set(segment.header().processes[process].abs_pid());
  chunk.run_number.set(slot.run_number);
  chunk.near_seq.set(Peek(slot.last_seq));
  chunk.version.store(version + 1, std::memory_order_release);

  history.chunk.Publish(offset);
  history.first = offset.bytes + std::uint32_t{sizeof chunk};
  history.next.store(history.first, std::memory_order_release);
  history.end =
      history.first + static_cast<std::uint32_t>(taken ? kEntriesPerChunk * sizeof(HistoryEntry)
                                                       : sizeof store.own_entries);
  if (old.bytes != own.bytes) GiveBack(segment, old.bytes);
}

}  // namespace

void Remember(Segment segment, ThreadSlot& slot, const OpenEvent& event, Tick ended_at,
              std::uint32_t flags) noexcept {
  if (slot.history.IsFull()) MoveToNextChunk(segment, slot);
  const Tick began_at = event.began_at();
  const std::uint32_t next = slot.history.next.load(std::memory_order_relaxed);
  Append(slot.history, next, segment.At(Offset<HistoryEntry>{next}),
         {Peek(event.seq), began_at, ended_at - began_at, event.id()},
         began_at == event.first_began_at() ? event.ready_at : kNoTick,
         flags | (event.was_suspended() ? HistoryEntry::kOneRun : 0U));
}

// The next event takes a new chunk, since a chunk names one thread and one run.
void ForgetRecentEvents(ThreadSlot& slot) noexcept {
  slot.history.end = 0;
  slot.history.first = slot.history.next.load(std::memory_order_relaxed);
  for (HistoryEntry& entry : slot.history_store.earlier) entry.begin.set(kNoTick);
}

}  // namespace dwell::internal
