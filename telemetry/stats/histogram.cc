#include "telemetry/stats/histogram.h"

#include <algorithm>

namespace dwell {

std::optional<double> Distribution::PercentileUs(double percent) const {
  if (count == 0 || !min_us || !max_us) return std::nullopt;
  const std::uint64_t rank = format::PercentileRank(percent, count);
  if (rank == 1) return min_us;
  std::uint64_t seen = 0;
  for (const Bin& bin : bins) {
    seen += bin.count;
    if (seen >= rank && rank < count) return std::clamp(bin.mid_us, *min_us, *max_us);
  }
  return max_us;
}

namespace internal {

std::uint64_t& BinRange::operator[](std::size_t index) {
  if (counts_.empty()) first_ = index;
  if (index < first_) {
    counts_.insert(counts_.begin(), first_ - index, 0);
    first_ = index;
  }
  if (index - first_ >= counts_.size()) counts_.resize(index - first_ + 1);
  return counts_[index - first_];
}

void Histogram::Add(const Histogram& other) {
  count += other.count;
  total_ticks += other.total_ticks;
  min_ticks = std::min(min_ticks, other.min_ticks);
  max_ticks = std::max(max_ticks, other.max_ticks);
  other.bins.ForEach([this](std::size_t index, std::uint64_t amount) { bins[index] += amount; });
}

Distribution Histogram::ToDistribution(TickRate rate) const {
  if (count == 0) return {};
  Distribution result{.count = count,
                      .total_us = static_cast<double>(total_ticks) * 1e6 / rate.per_second,
                      .min_us = rate.Us(min_ticks),
                      .max_us = rate.Us(max_ticks)};
  result.mean_us = result.total_us / static_cast<double>(count);
  bins.ForEach([&](std::size_t index, std::uint64_t amount) {
    result.bins.push_back({TickBins::Middle(index) * 1e6 / rate.per_second, amount});
  });
  return result;
}

void SeriesTotals::MakeRoomFor(const SeriesTotals& other) {
  for (const auto& [cell, histogram] : other.cells) cells[cell].bins.Cover(histogram.bins);
  for (const auto& [counter, amount] : other.counts) counts.try_emplace(counter);
}

void SeriesTotals::Add(const SeriesTotals& other) {
  slow += other.slow;
  unmeasured_ticks += other.unmeasured_ticks;
  for (const auto& [cell, histogram] : other.cells) cells[cell].Add(histogram);
  for (const auto& [counter, total] : other.counts) {
    counts[counter].added += total.added;
    counts[counter].subtracted += total.subtracted;
  }
}

std::uint64_t SeriesTotals::events() const {
  const auto cost = cells.find(kCostCell);
  return cost != cells.end() ? cost->second.count : 0;
}

std::size_t SeriesTotals::bytes() const {
  constexpr std::size_t kNodeBytes = 64;
  std::size_t bytes = sizeof *this + counts.size() * kNodeBytes;
  for (const auto& [cell, histogram] : cells)
    bytes += kNodeBytes + sizeof histogram + histogram.bins.bytes();
  return bytes;
}

EventStats SeriesTotals::ToStats(int resource, EventType type, const Names& names,
                                 TickRate rate) const {
  EventStats stats{.resource = resource, .event = std::string(names.Of(type)), .slow = slow};
  for (const auto& [cell, histogram] : cells) {
    Distribution distribution = histogram.ToDistribution(rate);
    if (cell == kDelayCell) {
      stats.delay = std::move(distribution);
    } else if (cell == kCostCell) {
      stats.cost = std::move(distribution);
    } else if (cell < kFirstSpanCell) {
      stats.buckets.emplace(names.Of(BucketAt(cell - kFirstBucketCell)), std::move(distribution));
    } else {
      stats.spans.emplace(names.Of(static_cast<SpanType>(cell - kFirstSpanCell)),
                          std::move(distribution));
    }
  }
  stats.resource_name = names.OfResource(resource);
  stats.count = stats.cost.count;
  stats.unmeasured_us = rate.Us(unmeasured_ticks);
  for (const auto& [counter, total] : counts) {
    stats.counts.emplace(names.Of(counter),
                         static_cast<std::int64_t>(total.added - total.subtracted));
    if (total.subtracted != 0) stats.counts_subtracted.emplace(names.Of(counter), total.subtracted);
  }
  return stats;
}

}  // namespace internal
}  // namespace dwell
