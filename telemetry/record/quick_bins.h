// Adds a value to a thread's statistics in a few instructions, if it is like earlier ones. Offsets
// are followed unchecked, since only this process can write an embedded segment.

#ifndef DWELL_TELEMETRY_RECORD_QUICK_BINS_H_
#define DWELL_TELEMETRY_RECORD_QUICK_BINS_H_

#include "telemetry/record/series_writer.h"
#include "telemetry/record/this_thread.h"

namespace dwell::internal {

template <typename T>
DWELL_INLINE T& At(char* base, Offset<T> offset) {
  return *reinterpret_cast<T*>(base + offset.bytes);
}

// `array[index / kStep]`, for an index that is a multiple of kStep. Written in bytes, it is one
// shift; GCC otherwise spends three instructions on it.
template <std::size_t kStep, typename T>
DWELL_INLINE const T& Element(const T* array, std::size_t index) {
  return *reinterpret_cast<const T*>(reinterpret_cast<std::uintptr_t>(array) +
                                     index / (kStep / sizeof(T)));
}

// A value's place in a histogram.
struct Bin {
  // False unless the value lies within its cell's extremes, and has a block of bins already.
  DWELL_INLINE bool Find(char* base, const SharedOffset<Cell>& offset, Tick ticks) {
    cell = &At(base, offset.Peek());
    if (!cell->IsWithinExtremes(ticks)) return false;
    const TickBins::Place place = TickBins::QuickPlace(ticks);
    const Offset<BinBlock> block = cell->blocks[place.power].Peek();
    if (DWELL_UNLIKELY(!block)) return false;
    count = &At(base, block).counts[place.bin];
    return true;
  }

  DWELL_INLINE void Add(Tick ticks) const {
    Increment(*count);
    Increase(cell->total, ticks);
  }

  Cell* cell = nullptr;
  std::atomic<std::uint32_t>* count = nullptr;
};

// The full way, for the calling thread. False past the memory limit.
bool AddToSeries(SeriesName name, std::initializer_list<CellValue> values, bool is_slow) noexcept;

// One whole write of one or two values, for a thread that has a slot and is marked busy.
template <typename... Values>
DWELL_INLINE bool AddQuickly(SeriesName name, const Values... values) {
  char* base = this_thread.segment_base;
  const Offset<Series> series = At(base, this_thread.slot->RowOf(name)).series[name.column];
  if (DWELL_UNLIKELY(!series)) return AddToSeries(name, {values...}, false);
  SeriesHalf& half = At(base, At(base, series).writable.Peek());
  Bin bins[sizeof...(values)];
  Bin* bin = bins;
  if (!((DWELL_LIKELY(values.ticks < TickBins::kQuickLimit) &&
         bin++->Find(base, half.cells[values.cell], values.ticks)) &&
        ...))
    return AddToSeries(name, {values...}, false);
  half.BeginWrite();
  bin = bins;
  (bin++->Add(values.ticks), ...);
  half.EndWrite();
  return true;
}

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_QUICK_BINS_H_
