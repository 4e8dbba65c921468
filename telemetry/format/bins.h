// Log-linear bins: each power of two is cut into 2^kBits equal parts, so the middle of a bin is
// within 2^-(kBits + 1) of all its values. Small values have a bin each, with empty bins between.
//
// A value's bin is the exponent and leading mantissa bits of the value plus one, as a double.

#ifndef DWELL_TELEMETRY_FORMAT_BINS_H_
#define DWELL_TELEMETRY_FORMAT_BINS_H_

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace dwell::format {

// Of a value that is not 0.
[[gnu::always_inline]] inline std::size_t HighestBit(std::uint64_t value) {
#if defined(__x86_64__) && !defined(__LZCNT__)
  // `bsr` is microcoded on AMD before Zen 5, and old CPUs lack `lzcnt`. These bytes are `lzcnt`
  // where it exists and else `bsr`. Their results differ by an xor with 63, as that for 1 shows.
  const auto scan = [](std::uint64_t bits) {
    asm("rep bsr %0, %0" : "+r"(bits) : : "cc");
    return bits;
  };
  return scan(value) ^ scan(1);
#else
  return 63 ^ static_cast<std::size_t>(__builtin_clzll(value));
#endif
}

template <unsigned kBits>
struct LogLinearBins {
  static constexpr std::size_t kCount = std::size_t{64} << kBits;
  static constexpr std::uint64_t kQuickLimit = std::uint64_t{1} << 52;

  static constexpr std::size_t Index(std::uint64_t value) {
    const std::uint64_t next = std::max(value, value + 1);
    const int zeros = std::countl_zero(next);
    return (std::size_t(63 - zeros) << kBits) + (next << zeros << 1 >> (64 - kBits));
  }

  // An index, taken apart.
  struct Place {
    std::size_t power;
    std::size_t bin;  // Within that power of two.
  };

  // The same in half the instructions, for a value under kQuickLimit.
  [[gnu::always_inline]] static Place QuickPlace(std::uint64_t value) {
    const std::size_t power = HighestBit(value + 1);
    return {power, ((value + 1) << kBits >> power) % (1U << kBits)};
  }

  // These are for a bin that some value falls in.
  static constexpr std::uint64_t Lowest(std::size_t index) {
    const __uint128_t mantissa = (1U << kBits) + index % (1U << kBits);
    return static_cast<std::uint64_t>(mantissa << (index >> kBits) >> kBits) - 1;
  }
  static constexpr std::uint64_t Highest(std::size_t index) {
    if (index == kCount - 1) return UINT64_MAX;
    return Lowest(index) + ((std::uint64_t{1} << (index >> kBits)) - 1) / (1U << kBits);
  }
  static constexpr double Middle(std::size_t index) {
    return (static_cast<double>(Lowest(index)) + static_cast<double>(Highest(index))) / 2;
  }
};

// The nearest rank: where a percentile stands among `count` sorted values, from 1.
inline std::uint64_t PercentileRank(double percent, std::uint64_t count) {
  // The small allowance keeps 99.9% of 1000 at 999, where rounding would push it over.
  const double rank =
      std::ceil(std::clamp(percent, 0.0, 100.0) / 100 * static_cast<double>(count) - 1e-7);
  return rank >= 1 ? std::min(static_cast<std::uint64_t>(rank), count) : 1;
}

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_BINS_H_
