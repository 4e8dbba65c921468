#include "telemetry/stats/series_reader.h"

#include <cmath>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "telemetry/os/real_os.h"

namespace dwell::internal {

namespace {

// Calls visit(taken, summarised) for each of the series' counts.
template <typename Visit>
void ForEachReadersCount(Segment segment, Series& series, const Visit& visit) {
  for (SeriesHalf& half : series.halves) {
    visit(half.taken_slow, half.summarised_slow);
    if (CounterTotals* totals = segment.Find(half.counters.Load())) {
      for (std::size_t i = 0; i < std::size(totals->taken); ++i)
        visit(totals->taken[i], totals->summarised[i]);
    }
    for (const SharedOffset<Cell>& place : half.cells) {
      Cell* cell = segment.Find(place.Load());
      if (cell == nullptr) continue;
      visit(cell->taken_total, cell->summarised_total);
      for (const SharedOffset<BinBlock>& octave : cell->blocks) {
        LastingBinBlock* block = segment.Find(Offset<LastingBinBlock>{octave.Load().bytes});
        for (std::size_t bin = 0; block != nullptr && bin < kBinsPerBlock; ++bin)
          visit(block->taken[bin], block->summarised[bin]);
      }
    }
  }
}

}  // namespace

void MarkSummarised(Segment segment, Series& series) {
  ForEachReadersCount(segment, series, [](auto& taken, auto& summarised) { summarised = taken; });
}

void Rewind(Segment segment, Series& series, bool to_start) {
  ForEachReadersCount(segment, series, [to_start](auto& taken, auto& summarised) {
    taken = to_start ? 0 : summarised;
  });
  for (SeriesHalf& half : series.halves) half.taken_version = 0;
}

void SeriesReader::CopyCell(std::size_t index, Cell& cell) {
  extremes_[index].min = std::min(extremes_[index].min, cell.min.exchange(UINT64_MAX));
  extremes_[index].max = std::max(extremes_[index].max, cell.max.exchange(0));
  for (std::size_t octave = 0; octave < std::size(cell.blocks); ++octave) {
    BinBlock* block = segment_.Find(cell.blocks[octave].Load());
    for (std::size_t bin = 0; block != nullptr && bin < kBinsPerBlock; ++bin) {
      const std::uint32_t count =
          block->counts[bin].load(std::memory_order_relaxed) - block->taken[bin];
      if (count != 0)
        bins_.push_back(
            {&block->taken[bin], count, static_cast<std::uint32_t>(octave * kBinsPerBlock + bin)});
    }
  }
  cells_.push_back({&cell, index, cell.total.load(std::memory_order_relaxed), bins_.size()});
}

bool SeriesReader::TryCopy(SeriesHalf& half) {
  version_ = half.version.load(std::memory_order_acquire);  // Pairs with EndWrite.
  if (version_ % 2 == 1) return false;
  cells_.clear();
  bins_.clear();
  amounts_.clear();
  slow_ = half.slow.load(std::memory_order_relaxed);
  counters_ = segment_.Find(half.counters.Load());
  const std::uint64_t used =
      counters_ != nullptr ? counters_->used.load(std::memory_order_relaxed) : 0;
  for (std::size_t index = 0; used != 0 && index < 2 * kMaxCounters; ++index) {
    if ((used >> index % kMaxCounters & 1) != 0)
      amounts_.emplace_back(index, counters_->amounts[index].load(std::memory_order_relaxed));
  }
  for (std::size_t index = 0; index < kCellCount; ++index) {
    if (Cell* cell = segment_.Find(half.cells[index].Load())) CopyCell(index, *cell);
  }
  std::atomic_thread_fence(std::memory_order_acquire);  // Pairs with BeginWrite.
  return half.version.load(std::memory_order_relaxed) == version_;
}

bool SeriesReader::Copy(SeriesHalf& half) {
  constexpr int kQuickAttempts = 4;
  constexpr std::chrono::microseconds kPause{200};
  std::fill(std::begin(extremes_), std::end(extremes_), Extremes());
  for (int attempt = 0; !TryCopy(half); ++attempt) {
    if (attempt < kQuickAttempts) continue;
    if (patience_ < kPause) return false;
    patience_ -= kPause;
    RealOs().Sleep(kPause);
  }
  return true;
}

Histogram SeriesReader::ToHistogram(const CellCopy& copy, std::size_t bins_begin) const {
  Histogram fresh;
  double rough_total = 0;
  for (std::size_t i = bins_begin; i < copy.bins_end; ++i) {
    fresh.bins[bins_[i].index] = bins_[i].count;
    fresh.count += bins_[i].count;
    rough_total += TickBins::Middle(bins_[i].index) * bins_[i].count;
  }

  // The writer's total wraps, and the bins tell how often.
  const Tick total = copy.total - copy.cell->taken_total;
  const double wraps =
      std::max(0.0, std::round((rough_total - static_cast<double>(total)) / 0x1p64));
  fresh.total_ticks = (static_cast<__uint128_t>(wraps) << 64) + total;

  // A value that raced with the last reset of the extremes is known only by its bin.
  const std::size_t lowest = bins_[bins_begin].index;
  const std::size_t highest = bins_[copy.bins_end - 1].index;
  fresh.min_ticks =
      std::clamp(extremes_[copy.index].min, TickBins::Lowest(lowest), TickBins::Highest(lowest));
  fresh.max_ticks =
      std::clamp(extremes_[copy.index].max, TickBins::Lowest(highest), TickBins::Highest(highest));
  if (fresh.min_ticks > fresh.max_ticks) std::swap(fresh.min_ticks, fresh.max_ticks);
  return fresh;
}

// The half is marked as taken only after all that can fail.
void SeriesReader::TakeCopy(SeriesHalf& half, Take take) {
  SeriesTotals fresh;
  std::size_t bins_begin = 0;
  for (const CellCopy& copy : cells_) {
    if (copy.bins_end > bins_begin) fresh.cells[copy.index].Add(ToHistogram(copy, bins_begin));
    bins_begin = copy.bins_end;
  }
  for (const auto& [index, amount] : amounts_) {
    CountTotal& total = fresh.counts[static_cast<Counter>(index % kMaxCounters)];
    (index < CounterTotals::kSubtracted ? total.added : total.subtracted) +=
        amount - counters_->taken[index];
  }
  fresh.slow = slow_ - half.taken_slow;
  if (!fresh.empty()) take(fresh);

  for (const CellCopy& copy : cells_) copy.cell->taken_total = copy.total;
  for (const NewBin& bin : bins_) *bin.taken += bin.count;
  for (const auto& [index, amount] : amounts_) counters_->taken[index] = amount;
  half.taken_slow = slow_;
  half.taken_version = version_;
}

void SeriesReader::TakeNew(Series& series, bool writer_is_dead, Take take) {
  for (const int side : {0, 1}) {
    SeriesHalf& half = series.halves[side];
    if (writer_is_dead && half.version.load() % 2 == 1) half.EndWrite();
    if (half.version.load() == half.taken_version) continue;
    series.writable.Publish(segment_.OffsetOf(series.halves[side ^ 1]));
    // The first half is the warm one, and the only one that most series ever need memory for.
    const absl::Cleanup restore = [&] {
      series.writable.Publish(segment_.OffsetOf(series.halves[0]));
    };
    if (Copy(half)) TakeCopy(half, take);
  }
}

}  // namespace dwell::internal
