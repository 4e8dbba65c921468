#include "telemetry/history/history_reader.h"

#include <array>

#include "telemetry/observe/running_event.h"

namespace dwell::internal {
namespace {

// A chunk's entries from the latest back, as far as they were asked for.
struct ChunkCopy {
  std::array<HistoryEvent, kEntriesPerChunk> events;
  std::size_t count = 0;
  bool reached_since = false;
  bool is_of_earlier_owner = false;  // Another run or process, which had the slot before.
  Offset<HistoryChunk> previous{};
  std::uint32_t previous_version = 0;
};

class ChainReader {
 public:
  ChainReader(Segment segment, std::size_t index, const ThreadSlot& slot, std::uint64_t run_number,
              Tick since, Tick until)
      : segment_(segment),
        index_(index),
        slot_(slot),
        run_number_(run_number),
        since_(since),
        until_(until) {}

  // False if the chunk has been reused. Without a `version`, any of this slot's will do.
  bool Copy(Offset<HistoryChunk> offset, std::optional<std::uint32_t> version,
            ChunkCopy& copy) const {
    const HistoryChunk* chunk = segment_.Find(offset);
    if (chunk == nullptr) return false;
    const std::uint32_t before = chunk->version.load(std::memory_order_acquire);
    if (before % 2 == 1 || before != version.value_or(before) ||
        chunk->thread_index.get() != index_)
      return false;
    const std::size_t process = SlotOwner::Process(slot_.owner.load());
    copy.count = 0;
    copy.reached_since = false;
    copy.is_of_earlier_owner =
        chunk->run_number.get() != run_number_ || chunk->process.get() != process ||
        chunk->pid.get() != segment_.header().processes[process % kMaxProcesses].abs_pid();
    copy.previous = {chunk->previous.get()};
    copy.previous_version = chunk->previous_version.get();
    const bool is_whole = copy.is_of_earlier_owner || CopyEntries(offset, *chunk, copy);
    std::atomic_thread_fence(std::memory_order_acquire);  // Pairs with MoveToNextChunk.
    return is_whole && chunk->version.load(std::memory_order_relaxed) == before;
  }

 private:
  // A thread gives a chunk its count before its cursor leaves it.
  std::size_t CountIn(std::uint32_t first, const HistoryChunk& chunk) const {
    const std::uint32_t next = slot_.history.next.load(std::memory_order_acquire);
    const std::uint32_t count = chunk.count.load(std::memory_order_acquire);
    if (count != HistoryChunk::kOpen) return count;
    const std::size_t written = (next - first) / sizeof(HistoryEntry);
    return written <= kEntriesPerChunk ? written : 0;
  }

  bool CopyEntries(Offset<HistoryChunk> offset, const HistoryChunk& chunk, ChunkCopy& copy) const {
    const auto first = static_cast<std::uint32_t>(offset.bytes + sizeof chunk);
    const std::size_t count = CountIn(first, chunk);
    if (count > kEntriesPerChunk || first + count * sizeof(HistoryEntry) > segment_.size())
      return false;
    const auto* entries = reinterpret_cast<const HistoryEntry*>(segment_.base() + first);
    const std::uint64_t near_seq = chunk.near_seq.get();
    const int tid = std::max(chunk.tid.get(), 0);
    const auto first_seq = static_cast<std::uint32_t>(slot_.first_seq.load());
    for (std::size_t i = count; i-- > 0 && !copy.reached_since;) {
      const HistoryEntry& entry = entries[i];
      // A chunk's oldest entry is kept, since it tells how far back the history reaches.
      if (entry.begin.get() >= until_ && i > 0 && entry.seq.get() != first_seq) continue;
      const HistoryEvent event{
          {entry.SeqNear(near_seq), entry.begin.get(), entry.cost_ticks.get(), entry.id()},
          tid,
          entry.ready_at.get(),
          entry.what.get() & HistoryEntry::kFlags};
      if (event.begin == kNoTick || event.end() < event.begin || event.ready_at > event.begin)
        return false;
      if (event.end() >= since_) copy.events[copy.count++] = event;
      // The times of one that was handed in say nothing of its place in the order.
      copy.reached_since = event.end() < since_ && (event.flags & HistoryEntry::kHandedIn) == 0;
    }
    return true;
  }

  const Segment segment_;
  const std::size_t index_;
  const ThreadSlot& slot_;
  const std::uint64_t run_number_;
  const Tick since_;
  const Tick until_;
};

}  // namespace

Tick ReadHistory(Segment segment, std::size_t thread_index, std::uint64_t run_number, Tick since,
                 Tick now, absl::FunctionRef<void(const HistoryEvent&)> visit, Tick until) {
  ThreadSlot* slot = segment.Thread(thread_index);
  if (slot == nullptr) return since;

  // The open events are read first, so that one which ends meanwhile is seen twice and not never.
  std::array<HistoryEvent, kMaxNesting> open;
  std::size_t open_count = 0;
  ForEachRunningEvent(
      segment, thread_index, *slot, now, [&](std::size_t /*depth*/, const RunningEvent& event) {
        open[open_count++] = {
            {event.seq, event.begin, event.age_ticks, event.id}, event.tid, kNoTick, 0, true};
      });

  const ChainReader chain(segment, thread_index, *slot, run_number, since, until);
  ChunkCopy copy;
  // The newest chunk is reused under a reader only if the thread has just moved on.
  constexpr int kAttempts = 3;
  const bool has_chunk = static_cast<bool>(slot->history.chunk.Load());
  bool is_whole = false;
  for (int attempt = 0; has_chunk && attempt < kAttempts && !is_whole; ++attempt)
    is_whole = chain.Copy(slot->history.chunk.Load(), std::nullopt, copy);

  const std::span<const HistoryEvent> still_open(open.data(), open_count);
  const auto is_among = [](std::span<const HistoryEvent> events, const HistoryEvent& event) {
    return std::ranges::find(events, event.seq, &HistoryEvent::seq) != events.end();
  };
  const std::span<const HistoryEvent> newest(copy.events.data(), is_whole ? copy.count : 0);
  for (const HistoryEvent& event : still_open) {
    if (!is_among(newest, event)) visit(event);
  }
  if (!has_chunk) return since;

  Tick complete_from = now;
  // A damaged chain may run in a circle.
  std::size_t chunks_left =
      std::min<std::size_t>(segment.header().history.count, segment.size() / HistoryChunk::kBytes);
  for (bool is_newest = true; is_whole; is_newest = false) {
    for (const HistoryEvent& event : std::span(copy.events.data(), copy.count)) {
      if (is_newest || !is_among(still_open, event)) visit(event);
      if ((event.flags & HistoryEntry::kHandedIn) == 0) complete_from = event.end();
    }
    if (copy.reached_since || copy.is_of_earlier_owner || !copy.previous) return since;
    is_whole = chunks_left-- > 0 && chain.Copy(copy.previous, copy.previous_version, copy);
  }
  return std::max(complete_from, since);
}

PastEvent LatestEvent(Segment segment, const ThreadSlot& slot) noexcept {
  const std::uint32_t next = slot.history.next.load(std::memory_order_acquire);
  const std::uint32_t first = slot.history.chunk.Load().bytes + std::uint32_t{sizeof(HistoryChunk)};
  const HistoryEntry* entry =
      next > first ? segment.Find(Offset<HistoryEntry>{next - std::uint32_t{sizeof *entry}})
                   : nullptr;
  return entry != nullptr ? entry->AsWork(slot.last_seq.load()) : PastEvent{};
}

}  // namespace dwell::internal
