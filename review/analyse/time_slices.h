// Figures by host and by time, in bounded room.
//
// A reader of the page picks any host and any stretch of time, so the page needs each figure in
// pieces that it can add up again. Time is cut into steps, and each figure has a slice for each
// host and step in which it had values. Whenever there are too many slices, the step doubles. The
// final step is thus the shortest at which all of them fit, in whatever order they came.

#ifndef DWELL_REVIEW_ANALYSE_TIME_SLICES_H_
#define DWELL_REVIEW_ANALYSE_TIME_SLICES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "review/analyse/sums.h"

namespace dwell::review {

struct Slice {
  // Row r of the histogram begins at kLowestUs * 2^(r / kRowsPerDoubling), so its middle is within
  // 5% of all its values.
  static constexpr double kLowestUs = 0.01;
  static constexpr int kRowsPerDoubling = 8;

  // The figures of one summary's interval.
  static Slice Of(const format::Figures& figures, std::int64_t from_us, std::int64_t to_us);
  // A single value.
  static Slice Of(double us, std::int64_t time_us);

  Slice& operator+=(const Slice& other);

  // The times that its values cover. A summary's interval can be longer than a step.
  std::int64_t from_us = INT64_MAX;
  std::int64_t to_us = INT64_MIN;
  std::uint64_t count = 0;
  std::uint64_t slow = 0;
  ExactSum total_us;
  std::optional<double> max_us;
  int first_row = 0;
  std::vector<std::uint64_t> rows;  // Counts, from `first_row` on.
  ByName<ExactSum> buckets_us;      // Of a cost.
};

enum class Quantity : std::uint8_t {
  kDelay,
  kCost,
  kSlowRecord,
  kSpan,
  kFlowTotal,
  kStageDelay,
  kStageCost,
  kFlowWait,
  kFlowTail,
  kEventKey,
  kFlowKey,
};

class TimeSlices {
 public:
  // What was measured; the resource; the type of event, flow or key; and the part of that, such as
  // a span, a stage or one key. What does not apply is 0 or empty.
  using Key = std::tuple<Quantity, std::int64_t, std::string, std::string>;
  using KeyView = std::tuple<Quantity, std::int64_t, std::string_view, std::string_view>;
  using Steps = Table<std::int64_t, Slice>;
  using ByHost = ByName<Steps>;

  // A step of 2^52 us, over a century, holds all the time of any log.
  static constexpr int kLargestShift = 52;

  // There are more than `most_slices` only if one step holds all the time.
  explicit TimeSlices(std::size_t most_slices) : most_slices_(most_slices) {}

  void Add(const KeyView& key, std::string_view host, const Slice& slice);
  void Merge(const TimeSlices& other);

  const Table<Key, ByHost>& figures() const { return figures_; }
  // Empty if the figure had no value.
  const ByHost& Of(const KeyView& key) const;

 private:
  void Put(Steps& steps, std::int64_t step, const Slice& slice);
  void Coarsen(int shift);
  void Fit();

  std::size_t most_slices_;
  std::size_t slices_ = 0;
  int shift_ = 10;  // A step is 2^shift_ us.
  Table<Key, ByHost> figures_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_TIME_SLICES_H_
