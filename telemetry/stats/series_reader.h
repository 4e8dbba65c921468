// Takes what is new from a thread's statistics. segment/series.h describes the protocol.

#ifndef DWELL_TELEMETRY_STATS_SERIES_READER_H_
#define DWELL_TELEMETRY_STATS_SERIES_READER_H_

#include <chrono>
#include <vector>

#include "absl/functional/function_ref.h"
#include "telemetry/segment/segment.h"
#include "telemetry/stats/histogram.h"

namespace dwell::internal {

// These two are for a segment in a file. The first notes that the log has all that was taken. The
// second is for after a crash, and makes a reader take again all that came since then, or since
// the start.
void MarkSummarised(Segment segment, Series& series);
void Rewind(Segment segment, Series& series, bool to_start);

// For one pass over many series. A segment may have only one reader at a time.
class SeriesReader {
 public:
  explicit SeriesReader(Segment segment) : segment_(segment) {}

  using Take = absl::FunctionRef<void(const SeriesTotals& fresh)>;

  // Hands `take` the whole events that were added since the last call, in up to two lots. A lot
  // stays for the next call if that throws. If the writer is known to be dead, an event that was
  // left half written is taken too.
  void TakeNew(Series& series, bool writer_is_dead, Take take);

 private:
  struct NewBin {
    std::uint32_t* taken;
    std::uint32_t count;
    std::uint32_t index;
  };

  struct CellCopy {
    Cell* cell;
    std::size_t index;
    Tick total;
    std::size_t bins_end;  // In `bins_`.
  };

  struct Extremes {
    Tick min = UINT64_MAX;
    Tick max = 0;
  };

  // False if a write overlapped it.
  bool TryCopy(SeriesHalf& half);
  void CopyCell(std::size_t index, Cell& cell);
  bool Copy(SeriesHalf& half);
  void TakeCopy(SeriesHalf& half, Take take);
  Histogram ToHistogram(const CellCopy& copy, std::size_t bins_begin) const;

  const Segment segment_;
  // Writers that were preempted halfway through an event get this long, in all, to finish it. After
  // that, such a half is left for the next pass.
  std::chrono::microseconds patience_{100'000};

  // The copy of one half.
  std::uint64_t version_ = 0;
  std::uint64_t slow_ = 0;
  std::vector<CellCopy> cells_;
  std::vector<NewBin> bins_;
  Extremes extremes_[kCellCount];
  CounterTotals* counters_ = nullptr;
  std::vector<std::pair<std::size_t, std::uint64_t>> amounts_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_STATS_SERIES_READER_H_
