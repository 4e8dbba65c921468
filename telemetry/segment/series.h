// One thread's statistics for one event type on one resource. That thread is the only writer.
//
// A reader needs whole events, but a busy writer would defeat a sequence lock for ever. So there
// are two halves, and the statistics are their sum. The reader points the writer at one half while
// it copies the other under that half's sequence lock. The writer never waits.
//
// Memory follows the values. A distribution gets its Cell at its first value, and a BinBlock for
// each power of two that its values reach. The members named `taken` are the reader's: they hold
// what it has already seen, so it needs no table of its own for each thread.

#ifndef DWELL_TELEMETRY_SEGMENT_SERIES_H_
#define DWELL_TELEMETRY_SEGMENT_SERIES_H_

#include <atomic>
#include <cstdint>

#include "dwell/clock.h"
#include "dwell/names.h"
#include "telemetry/format/bins.h"
#include "telemetry/segment/offset.h"
#include "telemetry/segment/single_writer.h"

namespace dwell::internal {

inline constexpr unsigned kBinBits = 6;
inline constexpr std::size_t kBinsPerBlock = std::size_t{1} << kBinBits;
using TickBins = format::LogLinearBins<kBinBits>;

// Each distribution of a series has a cell.
inline constexpr std::size_t kDelayCell = 0;
inline constexpr std::size_t kCostCell = 1;
inline constexpr std::size_t kFirstBucketCell = 2;
inline constexpr std::size_t kFirstSpanCell = kFirstBucketCell + kMaxBuckets;
inline constexpr std::size_t kCellCount = kFirstSpanCell + kMaxSpanTypes;

// The counts wrap. The reader comes every few seconds, long before one can go all the way round.
struct alignas(64) BinBlock {
  std::atomic<std::uint32_t> counts[kBinsPerBlock];
  std::uint32_t taken[kBinsPerBlock];
};

// In a segment that outlives its process, every block is one of these. Like the other members of
// that name, `summarised` holds what the log has been told.
struct LastingBinBlock : BinBlock {
  std::uint32_t summarised[kBinsPerBlock];
};

struct alignas(32) Cell {
  DWELL_INLINE bool IsWithinExtremes(Tick ticks) const noexcept {
    return DWELL_LIKELY(ticks >= Peek(min)) && DWELL_LIKELY(ticks <= Peek(max));
  }

  // The reader resets these two, to learn the extremes of each interval.
  std::atomic<Tick> min;
  std::atomic<Tick> max;
  std::atomic<Tick> total;  // Wraps.
  Tick taken_total;
  SharedOffset<BinBlock> blocks[TickBins::kCount / kBinsPerBlock];
  Tick summarised_total;
};

// Events whose count was negative are kept apart, so that each total only grows.
struct CounterTotals {
  static constexpr std::size_t kSubtracted = kMaxCounters;  // Added to the counter's index.

  DWELL_INLINE void Add(std::size_t index, std::int64_t amount) noexcept {
    const auto word = static_cast<std::uint64_t>(amount);
    DWELL_LIKELY(amount >= 0) ? Increase(amounts[index], word)
                              : Increase(amounts[kSubtracted + index], -word);
  }

  std::atomic<std::uint64_t> used;  // A bit for each counter.
  std::atomic<std::uint64_t> amounts[2 * kMaxCounters];
  std::uint64_t taken[2 * kMaxCounters];
  std::uint64_t summarised[2 * kMaxCounters];
};

struct alignas(64) SeriesHalf {
  // These pair with the loads of `version` in stats/series_reader.cc.
  DWELL_INLINE void BeginWrite() noexcept {
    Increase(version, 1);
    std::atomic_thread_fence(std::memory_order_release);
  }
  DWELL_INLINE void EndWrite() noexcept {
    version.store(Peek(version) + 1, std::memory_order_release);
  }

  std::atomic<std::uint64_t> version;  // Odd during a write.
  std::atomic<std::uint64_t> slow;
  SharedOffset<CounterTotals> counters;
  SharedOffset<Cell> cells[kCellCount];
  std::uint64_t taken_version;
  std::uint64_t taken_slow;
  std::uint64_t summarised_slow;
};

// Events that got no record, until the reporter takes the count.
struct LossCounts {
  std::atomic<std::uint64_t> slow_folded;  // Into a wave's count.
  std::atomic<std::uint64_t> slow_dropped;
  std::atomic<std::uint64_t> profile_dropped;
};

struct Series;

// Flows and keys keep their statistics in series too. Each kind has rows and columns of its own.
enum class SeriesKind : std::uint8_t {
  kEvent,  // By resource and event type.
  kStage,  // By flow type and event type. A named wait for the stage is in that bucket's cell.
  kFlow,   // Row 0, by flow type. The total is its cost, and the tail a wait as for a stage.
  kKeyOfEvents,  // By key type and the key's slot.
  kKeyOfFlows,
};

// In a series of SeriesKind::kFlow, it has a zero for each flow that was destroyed without End.
inline constexpr std::size_t kUnendedCell = kFirstSpanCell;

struct SeriesName {
  SeriesKind kind;
  std::size_t row;
  std::size_t column;
};

// What an event is, and where its statistics go, in one word. So one store sets it, or changes it
// while the event is open.
struct SeriesId {
  static constexpr SeriesId Of(SeriesName name, Offset<Series> series) noexcept {
    return {std::uint64_t{static_cast<std::uint8_t>(name.kind)} << 48 |
            Of(name.row, static_cast<EventType>(name.column), series).word};
  }
  static constexpr SeriesId Of(std::size_t resource, EventType type,
                               Offset<Series> series) noexcept {
    return {std::uint64_t{static_cast<std::uint8_t>(type)} << 40 |
            std::uint64_t{static_cast<std::uint8_t>(resource)} << 32 | series.bytes};
  }

  constexpr SeriesKind kind() const noexcept { return static_cast<SeriesKind>(word >> 48); }
  // None past the memory cap.
  constexpr Offset<Series> series() const noexcept { return {static_cast<std::uint32_t>(word)}; }
  constexpr std::uint8_t resource() const noexcept { return static_cast<std::uint8_t>(word >> 32); }
  constexpr EventType type() const noexcept {
    return EventType{static_cast<std::uint8_t>(word >> 40)};
  }

  // The top byte is for an event that is a stage: the type of its flow, plus 1.
  constexpr std::uint8_t flow_plus_one() const noexcept {
    return static_cast<std::uint8_t>(word >> 56);
  }
  constexpr SeriesId WithFlow(unsigned type_plus_one) const noexcept {
    return {word << 8 >> 8 | std::uint64_t{type_plus_one} << 56};
  }

  std::uint64_t word;
};

struct Series {
  SeriesId id;
  SharedOffset<SeriesHalf> writable;  // One of `halves`.
  SharedOffset<Series> next;          // In its thread's list. It always lies at a lower offset.
  LossCounts losses;
  SeriesHalf halves[2];
};

// A thread's series on one resource, by event type.
struct SeriesRow {
  Offset<Series> series[kMaxEventTypes];
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_SERIES_H_
