#include "review/analyse/time_slices.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace dwell::review {
namespace {

int RowOf(double us) {
  return static_cast<int>(std::log2(std::clamp(us / Slice::kLowestUs, 1.0, 1e20)) *
                          Slice::kRowsPerDoubling);
}

// Makes room for the rows from `first` up to `end`.
void WidenRows(int first, int end, Slice& slice) {
  if (slice.rows.empty()) slice.first_row = first;
  if (first < slice.first_row) {
    slice.rows.insert(slice.rows.begin(), slice.first_row - first, 0);
    slice.first_row = first;
  }
  slice.rows.resize(std::max<std::size_t>(slice.rows.size(), end - slice.first_row));
}

}  // namespace

Slice Slice::Of(const format::Figures& figures, std::int64_t from_us, std::int64_t to_us) {
  Slice slice{.from_us = std::min(from_us, to_us),
              .to_us = to_us,
              .count = figures.count,
              .max_us = figures.max_us};
  slice.total_us += figures.total_us;
  for (std::size_t i = 0; figures.bins && i < figures.bins->count.size(); ++i) {
    const int row = RowOf(figures.bins->mid_us[i]);
    WidenRows(row, row + 1, slice);
    slice.rows[row - slice.first_row] += figures.bins->count[i];
  }
  return slice;
}

Slice Slice::Of(double us, std::int64_t time_us) {
  Slice slice{.from_us = time_us,
              .to_us = time_us,
              .count = 1,
              .max_us = us,
              .first_row = RowOf(us),
              .rows = {1}};
  slice.total_us += us;
  return slice;
}

Slice& Slice::operator+=(const Slice& other) {
  from_us = std::min(from_us, other.from_us);
  to_us = std::max(to_us, other.to_us);
  count += other.count;
  slow += other.slow;
  total_us += other.total_us;
  max_us = std::max(max_us, other.max_us);
  if (!other.rows.empty())
    WidenRows(other.first_row, other.first_row + static_cast<int>(other.rows.size()), *this);
  for (std::size_t i = 0; i < other.rows.size(); ++i)
    rows[other.first_row - first_row + i] += other.rows[i];
  buckets_us += other.buckets_us;
  return *this;
}

void TimeSlices::Add(const KeyView& key, std::string_view host, const Slice& slice) {
  if (slice.count == 0) return;
  Put(figures_.At(key).At(host), (slice.from_us + slice.to_us) / 2 >> shift_, slice);
  Fit();
}

void TimeSlices::Merge(const TimeSlices& other) {
  if (other.shift_ > shift_) Coarsen(other.shift_);
  for (const auto& [key, hosts] : other.figures_) {
    for (const auto& [host, steps] : hosts) {
      Steps& own = figures_.At(key).At(host);
      for (const auto& [step, slice] : steps) Put(own, step >> (shift_ - other.shift_), slice);
    }
  }
  Fit();
}

const TimeSlices::ByHost& TimeSlices::Of(const KeyView& key) const {
  static const ByHost kNone;
  const auto found = figures_.find(key);
  return found != figures_.end() ? found->second : kNone;
}

void TimeSlices::Put(Steps& steps, std::int64_t step, const Slice& slice) {
  const auto [entry, added] = steps.try_emplace(step);
  entry->second += slice;
  slices_ += added ? 1 : 0;
}

void TimeSlices::Coarsen(int shift) {
  slices_ = 0;
  for (auto& [key, hosts] : figures_) {
    for (auto& [host, steps] : hosts) {
      for (const auto& [step, slice] : std::exchange(steps, {}))
        Put(steps, step >> (shift - shift_), slice);
    }
  }
  shift_ = shift;
}

void TimeSlices::Fit() {
  while (slices_ > most_slices_ && shift_ < kLargestShift) Coarsen(shift_ + 1);
}

}  // namespace dwell::review
