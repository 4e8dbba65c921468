#include "review/analyse/heat_map.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace dwell::review {
namespace {

constexpr double kLowestRowUs = 0.01;

}  // namespace

int TimeGrid::RowOf(double us) {
  return static_cast<int>(std::log2(std::max(us / kLowestRowUs, 1.0)) * kRowsPerDoubling);
}

double TimeGrid::RowStartUs(int row) {
  return kLowestRowUs * std::exp2(1.0 * row / kRowsPerDoubling);
}

TimeGrid::Column& TimeGrid::Column::operator+=(const Column& other) {
  from_us = std::min(from_us, other.from_us);
  to_us = std::max(to_us, other.to_us);
  for (const auto& [row, count] : other.rows) rows[row] += count;
  return *this;
}

void TimeGrid::Coarsen(int shift) {
  if (shift <= shift_) return;
  for (const auto& [index, column] : std::exchange(columns_, {}))
    columns_[index >> (shift - shift_)] += column;
  shift_ = shift;
}

void TimeGrid::Fit() {
  while (!columns_.empty() && columns_.rbegin()->first - columns_.begin()->first >= kMaxColumns) {
    Coarsen(shift_ + 1);
  }
}

void TimeGrid::Add(const Column& column) {
  if (column.rows.empty()) return;
  columns_[(column.from_us + column.to_us) / 2 >> shift_] += column;
  Fit();
}

void TimeGrid::Merge(const TimeGrid& other) {
  Coarsen(other.shift_);
  for (const auto& [index, column] : other.columns_)
    columns_[index >> (shift_ - other.shift_)] += column;
  Fit();
}

void HeatMap::Add(const format::SummaryRecord& summary) {
  const auto add = [&summary](TimeGrid& grid, const format::Figures& figures) {
    if (!figures.bins) return;
    TimeGrid::Column column{summary.interval.start.us, summary.time.us, {}};
    for (std::size_t i = 0; i < figures.bins->count.size(); ++i)
      column.rows[TimeGrid::RowOf(figures.bins->mid_us[i])] += figures.bins->count[i];
    grid.Add(column);
  };
  add(delay, summary.interval.delay);
  add(cost, summary.interval.cost);
}

void HeatMap::Add(const format::SlowRecord& event) {
  const int row = TimeGrid::RowOf(event.delay_us.value_or(0) + event.cost_us);
  slow[event.verdict].Add({event.time.us, event.time.us, {{row, 1}}});
}

void HeatMap::Merge(const HeatMap& other) {
  delay.Merge(other.delay);
  cost.Merge(other.cost);
  for (const auto& [verdict, grid] : other.slow) slow[verdict].Merge(grid);
}

}  // namespace dwell::review
