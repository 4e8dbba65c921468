#ifndef DWELL_BENCH_MEASURE_H_
#define DWELL_BENCH_MEASURE_H_

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace dwell::bench {

// Exit statuses.
inline constexpr int kBadUsage = 2;
inline constexpr int kTargetMissed = 3;

// A benchmark's one optional argument.
inline int CountOrExit(int argc, char** argv, const char* name, int usual) {
  constexpr long kMost = 100'000;
  if (argc < 2) return usual;
  char* end = nullptr;
  const long count = std::strtol(argv[1], &end, 10);
  if (argc == 2 && *end == '\0' && count >= 1 && count <= kMost) return static_cast<int>(count);
  std::fprintf(stderr, "usage: %s [%s (1 to %ld; default %d)]\n", argv[0], name, kMost, usual);
  std::exit(kBadUsage);
}

// Over the last minute; -1 if it is unknown.
inline double LoadAverage() {
  double load = -1;
  getloadavg(&load, 1);
  return load;
}

template <typename Work>
double Seconds(const Work& work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

inline double Quantile(std::vector<double> values, double quantile) {
  const auto nth = values.begin() +
                   static_cast<std::ptrdiff_t>(quantile * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

inline double Median(const std::vector<double>& values) { return Quantile(values, 0.5); }

}  // namespace dwell::bench

#endif  // DWELL_BENCH_MEASURE_H_
