// When the events that were stages of flows ended.
//
// An event never touches its flows, since they may be on other threads by then, or freed. It leaves
// a note here instead, and each flow looks that up when it is next used.
//
// A note lasts for 4,096 of the thread's events, and a flow may wait for longer. So a long event
// also goes into a ring with others of about its length, where it lasts for at least 16 times its
// own cost. A stage whose note is gone counts as part of the wait that followed it.

#ifndef DWELL_TELEMETRY_SEGMENT_STAGE_ENDS_H_
#define DWELL_TELEMETRY_SEGMENT_STAGE_ENDS_H_

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "dwell/clock.h"

namespace dwell::internal {

class StageEnds {
 public:
  static constexpr std::size_t kRecent = 4096;

  struct Head {
    // In registers: a word that is loaded from several smaller stores has to wait for them.
    DWELL_INLINE std::uint64_t Packed() const noexcept {
      return seq | std::uint64_t{key} << 32 | std::uint64_t{type} << 48 |
             std::uint64_t{suspended_for} << 56;
    }
    std::uint32_t seq;
    std::uint16_t key;  // A KeyId.
    std::uint8_t type;
    std::uint8_t suspended_for;  // As FlowStage::waited_for; 0 if it was never suspended.
  };

  struct Note {
    Head head;
    Tick ended_at;  // kNoTick while the event is suspended, or has been resumed.
    Tick first_suspended_at;
    Tick suspended_ticks;
  };

  // For the event's own thread.
  DWELL_INLINE void Add(const Note& note, Tick cost_ticks) noexcept {
    Store(note.head.seq % kRecent, note);
    if (DWELL_UNLIKELY(cost_ticks >= kLongTicks)) AddLong(note, cost_ticks);
  }

  // For an event that ended on another thread, whose place may have been taken since.
  void AddFromAfar(const Note& note, Tick cost_ticks) noexcept {
    if (FindRecent(note.head.seq)) Store(note.head.seq % kRecent, note);
    AddLong(note, std::max(cost_ticks, kLongTicks));
  }

  DWELL_INLINE std::optional<Note> FindRecent(std::uint32_t seq) const noexcept {
    return Load(seq % kRecent, seq);
  }

  std::optional<Note> FindLong(std::uint32_t seq) const noexcept {
    for (std::size_t ring = 0; ring < kRings; ++ring) {
      const std::size_t used = std::min<std::size_t>(added_[ring].load(), kRingLength);
      for (std::size_t i = 0; i < used; ++i) {
        if (const std::optional<Note> note = Load(kRecent + ring * kRingLength + i, seq))
          return note;
      }
    }
    return std::nullopt;
  }

 private:
  // Each ring is for events four times as long as the last.
  static constexpr Tick kLongTicks = 1 << 14;
  static constexpr std::size_t kRings = 10;
  static constexpr std::size_t kRingLength = 64;
  static constexpr std::size_t kPlaces = kRecent + kRings * kRingLength;

  struct Pair {
    std::atomic<std::uint64_t> first;
    std::atomic<std::uint64_t> second;
  };

  DWELL_INLINE void AddLong(const Note& note, Tick cost_ticks) noexcept {
    const std::size_t ring =
        std::min<std::size_t>((std::bit_width(cost_ticks / kLongTicks) - 1) / 2, kRings - 1);
    Store(kRecent + ring * kRingLength + added_[ring].fetch_add(1) % kRingLength, note);
  }

  DWELL_INLINE void Store(std::size_t place, const Note& note) noexcept {
    if (DWELL_UNLIKELY(note.head.suspended_for != 0)) {
      suspensions_[place].first.store(note.first_suspended_at, std::memory_order_relaxed);
      suspensions_[place].second.store(note.suspended_ticks, std::memory_order_relaxed);
    }
    ends_[place].second.store(note.ended_at, std::memory_order_relaxed);
    // Pairs with Load.
    ends_[place].first.store(note.head.Packed(), std::memory_order_release);
  }

  DWELL_INLINE std::optional<Note> Load(std::size_t place, std::uint32_t seq) const noexcept {
    Note note{std::bit_cast<Head>(ends_[place].first.load(std::memory_order_acquire)),
              ends_[place].second.load(std::memory_order_relaxed), kNoTick, 0};
    if (DWELL_UNLIKELY(note.head.seq != seq)) return std::nullopt;
    if (DWELL_UNLIKELY(note.head.suspended_for != 0)) {
      note.first_suspended_at = suspensions_[place].first.load(std::memory_order_relaxed);
      note.suspended_ticks = suspensions_[place].second.load(std::memory_order_relaxed);
    }
    return note;
  }

  std::atomic<std::uint64_t> added_[kRings];
  alignas(64) Pair ends_[kPlaces];
  Pair suspensions_[kPlaces];  // Apart, so that most hosts never touch these pages.
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_STAGE_ENDS_H_
