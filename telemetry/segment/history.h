// The flight recorder: the latest events of every thread, in the order in which they ended.
//
// Threads run at very different rates, so they share one pool of chunks. A thread fills a chunk,
// links the next one to it, and puts it at the back of the pool's queue. The chunk at the front is
// thus the one that filled longest ago, and every thread's history reaches about equally far back.
//
//   slot.history.chunk -> [newest, open] -> [full] -> [full] -> (reused: the chain ends here)
//
// Nobody waits. A reader follows a link only while the chunk still has the version that the link
// names, and checks that again after copying. So it never gets a torn entry or skips one, and that
// holds too for what a killed process leaves behind.

#ifndef DWELL_TELEMETRY_SEGMENT_HISTORY_H_
#define DWELL_TELEMETRY_SEGMENT_HISTORY_H_

#include <atomic>
#include <cstdint>

#include "telemetry/segment/capture.h"
#include "telemetry/segment/offset.h"
#include "telemetry/segment/relaxed.h"

namespace dwell::internal {

// An event that has ended, in the form that is quickest to store.
struct HistoryEntry {
  // These take the place of the SeriesKind, which is 0 for every event.
  enum Flag : std::uint32_t {
    kHandedIn = 1 << 16,    // The host gave its times afterwards, so it may have run anywhere.
    kOneRun = 1 << 17,      // A stretch of an event that was suspended.
    kEndUnknown = 1 << 18,  // It was left open across a co_await, so it may have stopped earlier.
  };
  static constexpr std::uint32_t kFlags = 0xff << 16;

  // `near_seq` is the number of any event of about the same time.
  std::uint64_t SeqNear(std::uint64_t near_seq) const noexcept {
    return near_seq + static_cast<std::int32_t>(seq.get() - static_cast<std::uint32_t>(near_seq));
  }
  // It has no series.
  SeriesId id() const noexcept { return {std::uint64_t{what.get() & ~kFlags} << 32}; }

  // Empty unless its thread is known to have spent that time on it.
  PastEvent AsWork(std::uint64_t near_seq) const noexcept {
    if (begin.get() == kNoTick || (what.get() & (kHandedIn | kEndUnknown)) != 0) return {};
    return {SeqNear(near_seq), begin.get(), cost_ticks.get(), id()};
  }

  // Neighbours are of different widths or sources, or GCC would pack them into vector stores.
  Relaxed<Tick> begin;
  Relaxed<std::uint32_t> seq;   // The low half.
  Relaxed<std::uint32_t> what;  // The high half of its SeriesId, with flags.
  Relaxed<Tick> cost_ticks;
  Relaxed<Tick> ready_at;
};

// The start of a chunk. Its entries follow.
struct alignas(64) HistoryChunk {
  static constexpr std::size_t kBytes = 4096;
  static constexpr std::uint32_t kOpen = UINT32_MAX;

  std::atomic<std::uint32_t> version;  // Odd while it is changing hands.
  std::atomic<std::uint32_t> count;    // kOpen until its thread moves on.
  Relaxed<std::uint32_t> previous;     // An offset, or 0.
  Relaxed<std::uint32_t> previous_version;
  Relaxed<std::uint32_t> thread_index;
  Relaxed<std::int32_t> tid;
  Relaxed<std::uint32_t> process;
  Relaxed<std::int32_t> pid;  // As in its ProcessSlot.
  Relaxed<std::uint64_t> run_number;
  Relaxed<std::uint64_t> near_seq;
};

inline constexpr std::size_t kEntriesPerChunk =
    (HistoryChunk::kBytes - sizeof(HistoryChunk)) / sizeof(HistoryEntry);

// One thread's place in the history. The offsets are of entries.
struct ThreadHistoryState {
  DWELL_INLINE bool IsFull() const noexcept {
    return DWELL_UNLIKELY(next.load(std::memory_order_relaxed) >= end);
  }

  std::atomic<std::uint32_t> next;  // Storing it releases the entries before it.
  std::uint32_t end;
  std::uint32_t first;  // Of this thread's in the chunk.
  SharedOffset<HistoryChunk> chunk;
};

// The parts of it that a fast event does not touch.
struct ThreadHistoryStore {
  // A thread's first chunk, so that one with few events holds none of the pool's. It is also what
  // is left to a thread when other threads hold them all.
  HistoryChunk own;
  HistoryEntry own_entries[30];
  // The last entries of the chunk before, newest first. That chunk may be reused at any moment.
  HistoryEntry earlier[kRecentEvents];
};

struct HistoryPool {
  // These three are set before any thread records.
  std::uint32_t chunks;  // An offset.
  std::uint32_t count;
  std::uint32_t queue;  // The offset of `count` places, each with a chunk's offset or 0.

  std::atomic<std::uint32_t> handed_out;  // Chunks are used in order, until each has been once.
  std::atomic<std::uint32_t> touched;     // So many have had their page fault.
  std::atomic<std::uint64_t> front;
  std::atomic<std::uint64_t> back;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_HISTORY_H_
