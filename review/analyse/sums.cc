#include "review/analyse/sums.h"

#include "telemetry/format/bins.h"

namespace dwell::review {
namespace {

using FineBins = format::LogLinearBins<9>;
constexpr double kUnitsPerUs = 1e5;

}  // namespace

void Histogram::Widen(std::optional<double> other_min_us, std::optional<double> other_max_us) {
  if (other_min_us && (!min_us || *other_min_us < *min_us)) min_us = other_min_us;
  max_us = std::max(max_us, other_max_us);
}

Histogram& Histogram::operator+=(const format::Figures& figures) {
  count += figures.count;
  total_us += figures.total_us;
  Widen(figures.min_us, figures.max_us);
  for (std::size_t i = 0; figures.bins && i < figures.bins->count.size(); ++i) {
    const double middle_us = figures.bins->mid_us[i];
    const auto units = static_cast<std::uint64_t>(std::min(middle_us * kUnitsPerUs + 0.5, 0x1p63));
    bins_[static_cast<std::uint16_t>(FineBins::Index(units))] += figures.bins->count[i];
  }
  return *this;
}

Histogram& Histogram::operator+=(const Histogram& other) {
  count += other.count;
  total_us += other.total_us;
  Widen(other.min_us, other.max_us);
  for (const auto& [index, amount] : other.bins_) bins_[index] += amount;
  return *this;
}

std::optional<double> Histogram::PercentileUs(double percent) const {
  if (bins_.empty() || !min_us || !max_us) return std::nullopt;
  const std::uint64_t rank = format::PercentileRank(percent, count);
  std::uint64_t seen = 0;
  for (const auto& [index, amount] : bins_) {
    seen += amount;
    if (seen >= rank && rank < count) {
      return std::min(std::max(FineBins::Middle(index) / kUnitsPerUs, *min_us), *max_us);
    }
  }
  return max_us;
}

}  // namespace dwell::review
