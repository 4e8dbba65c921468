#include "telemetry/record/series_writer.h"

#include <algorithm>

#include "telemetry/record/frames.h"
#include "telemetry/record/slots.h"

namespace dwell::internal {
namespace {

class HalfWriter {
 public:
  HalfWriter(Segment segment, SeriesHalf& half) : segment_(segment), half_(half) {}

  bool MakeRoom(std::size_t index, Tick ticks) const {
    if (!half_.cells[index].Peek()) {
      const Offset<Cell> made = segment_.Allocate<Cell>(Use::kStatistics);
      if (!made) return false;
      segment_.At(made).min.store(UINT64_MAX, std::memory_order_relaxed);
      half_.cells[index].Publish(made);
    }
    SharedOffset<BinBlock>& block = BlockOf(index, ticks);
    if (block.Peek() || !segment_.is_in_file()) return Ensure(block);
    block.Publish({segment_.Allocate<LastingBinBlock>(Use::kStatistics).bytes});
    return static_cast<bool>(block.Peek());
  }

  bool MakeRoomForCounters() const { return Ensure(half_.counters); }

  // These need room.
  void Add(std::size_t index, Tick ticks) const {
    Cell& cell = CellAt(index);
    if (ticks < cell.min.load(std::memory_order_relaxed))
      cell.min.store(ticks, std::memory_order_relaxed);
    if (ticks > cell.max.load(std::memory_order_relaxed))
      cell.max.store(ticks, std::memory_order_relaxed);
    Increase(cell.total, ticks);
    Increment(BinOf(index, ticks));
  }

  void Remove(std::size_t index, Tick ticks) const {
    Increase(CellAt(index).total, -ticks);
    BinOf(index, ticks).fetch_sub(1, std::memory_order_relaxed);
  }

  void AddCounts(const Frame& frame) const {
    CounterTotals& totals = segment_.At(half_.counters.Peek());
    totals.used.store(Peek(totals.used) | frame.used_counters, std::memory_order_relaxed);
    ForEachUsedCounter(frame.used_counters,
                       [&](std::size_t index) { totals.Add(index, frame.counts[index]); });
  }

  SharedOffset<BinBlock>& BlockOf(std::size_t index, Tick ticks) const {
    return CellAt(index).blocks[TickBins::Index(ticks) / kBinsPerBlock];
  }

 private:
  template <typename T>
  bool Ensure(SharedOffset<T>& offset) const {
    if (!offset.Peek()) offset.Publish(segment_.Allocate<T>(Use::kStatistics));
    return static_cast<bool>(offset.Peek());
  }

  Cell& CellAt(std::size_t index) const { return segment_.At(half_.cells[index].Peek()); }

  std::atomic<std::uint32_t>& BinOf(std::size_t index, Tick ticks) const {
    return segment_.At(BlockOf(index, ticks).Peek()).counts[TickBins::Index(ticks) % kBinsPerBlock];
  }

  const Segment segment_;
  SeriesHalf& half_;
};

}  // namespace

bool AddEvent(Segment segment, SeriesHalf& half, OpenEvent& event, Tick cost_ticks,
              std::uint32_t bucket) noexcept {
  const HalfWriter writer(segment, half);
  const auto for_each_value = [&](const auto& visit) {
    ForEachUsedBucket(event, bucket, kNoBucket, [&](std::size_t index, const BucketSlot& slot) {
      visit(kFirstBucketCell + index, slot.total_ticks);
    });
    visit(kCostCell, cost_ticks);
    if (event.ready_at != kNoTick) visit(kDelayCell, event.first_began_at() - event.ready_at);
  };

  bool fits = event.used_counters == 0 || writer.MakeRoomForCounters();
  for_each_value(
      [&](std::size_t cell, Tick ticks) { fits = fits && writer.MakeRoom(cell, ticks); });
  if (!fits) {
    ForEachUsedBucket(event, event.first_used, bucket,
                      [&](std::size_t index, const BucketSlot& slot) {
                        writer.Remove(kFirstBucketCell + index, slot.total_ticks);
                      });
    return false;
  }
  for_each_value([&](std::size_t cell, Tick ticks) { writer.Add(cell, ticks); });
  if (event.used_counters != 0) writer.AddCounts(event);
  return true;
}

bool AddValues(Segment segment, Series& series, std::initializer_list<CellValue> values,
               bool is_slow) noexcept {
  SeriesHalf& half = segment.At(series.writable.Peek());
  const HalfWriter writer(segment, half);
  for (const auto& [cell, ticks] : values) {
    if (!writer.MakeRoom(cell, ticks)) return false;
  }
  half.BeginWrite();
  for (const auto& [cell, ticks] : values) writer.Add(cell, ticks);
  if (is_slow) Increase(half.slow, 1);
  half.EndWrite();
  return true;
}

void PrepareCell(Segment segment, Series& series, std::size_t cell) noexcept {
  const HalfWriter writer(segment, series.halves[0]);
  // From 0, since a counter as slow as some on arm64 gives short steps only a few ticks.
  for (Tick ticks = 0; ticks < 1 << 26 && writer.MakeRoom(cell, ticks);
       ticks = std::max<Tick>(2 * ticks, 1)) {
    segment.At(writer.BlockOf(cell, ticks).Peek()).counts[0].fetch_or(0, std::memory_order_relaxed);
  }
}

}  // namespace dwell::internal
