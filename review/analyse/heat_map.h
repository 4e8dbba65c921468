// Latency over time, on a grid that coarsens as the logs' time span grows.

#ifndef DWELL_REVIEW_ANALYSE_HEAT_MAP_H_
#define DWELL_REVIEW_ANALYSE_HEAT_MAP_H_

#include <cstdint>
#include <map>

#include "review/read/records.h"

namespace dwell::review {

class TimeGrid {
 public:
  static constexpr std::int64_t kMaxColumns = 400;
  static constexpr int kRowsPerDoubling = 2;

  // Row r holds latencies from RowStartUs(r) up to RowStartUs(r + 1).
  static int RowOf(double us);
  static double RowStartUs(int row);

  struct Column {
    Column& operator+=(const Column& other);

    // The times that its values cover. A summary's interval can be wider than a column.
    std::int64_t from_us = INT64_MAX;
    std::int64_t to_us = INT64_MIN;
    std::map<int, std::uint64_t> rows;
  };

  void Add(const Column& column);
  void Merge(const TimeGrid& other);

  const std::map<std::int64_t, Column>& columns() const { return columns_; }
  std::int64_t column_us() const { return std::int64_t{1} << shift_; }

 private:
  void Coarsen(int shift);
  void Fit();

  int shift_ = 10;
  std::map<std::int64_t, Column> columns_;  // By the middle of their times, shifted.
};

struct HeatMap {
  void Add(const format::SummaryRecord& summary);
  void Add(const format::SlowRecord& event);
  void Merge(const HeatMap& other);

  // All events, from summaries.
  TimeGrid delay;
  TimeGrid cost;
  // Slow records at their own times, by delay plus cost, for each verdict.
  std::map<format::Verdict, TimeGrid> slow;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_HEAT_MAP_H_
