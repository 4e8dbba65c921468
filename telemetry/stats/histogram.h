// Histograms on the reader's side, where they can grow and be added up.

#ifndef DWELL_TELEMETRY_STATS_HISTOGRAM_H_
#define DWELL_TELEMETRY_STATS_HISTOGRAM_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "dwell/snapshot.h"
#include "telemetry/clock/tick_clock.h"
#include "telemetry/segment/series.h"
#include "telemetry/state/names.h"

namespace dwell::internal {

// The counts of a run of bins, which widens as needed.
class BinRange {
 public:
  std::uint64_t& operator[](std::size_t index);

  // Widens to hold all of `other`.
  void Cover(const BinRange& other) {
    if (other.counts_.empty()) return;
    (*this)[other.first_];
    (*this)[other.first_ + other.counts_.size() - 1];
  }

  std::size_t bytes() const { return counts_.capacity() * sizeof(std::uint64_t); }

  // Calls visit(index, count) for each bin that isn't empty, ascending.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      if (counts_[i] != 0) visit(first_ + i, counts_[i]);
    }
  }

 private:
  std::size_t first_ = 0;
  std::vector<std::uint64_t> counts_;
};

struct Histogram {
  void Add(const Histogram& other);
  Distribution ToDistribution(TickRate rate) const;

  std::uint64_t count = 0;
  __uint128_t total_ticks = 0;
  Tick min_ticks = UINT64_MAX;
  Tick max_ticks = 0;
  BinRange bins;
};

// The sums of the events whose count was positive, and of those whose count was negative.
struct CountTotal {
  std::uint64_t added = 0;
  std::uint64_t subtracted = 0;
};

// One event type on one resource, over some stretch of time.
struct SeriesTotals {
  // After this, adding `other` allocates nothing.
  void MakeRoomFor(const SeriesTotals& other);
  void Add(const SeriesTotals& other);
  EventStats ToStats(int resource, EventType type, const Names& names, TickRate rate) const;
  bool empty() const { return cells.empty() && slow == 0 && unmeasured_ticks == 0; }
  std::uint64_t events() const;
  // Roughly what it takes on the heap.
  std::size_t bytes() const;

  std::uint64_t slow = 0;
  Tick unmeasured_ticks = 0;
  std::map<std::size_t, Histogram> cells;
  std::map<Counter, CountTotal> counts;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_STATS_HISTOGRAM_H_
