#ifndef DWELL_TELEMETRY_SETTINGS_BOUNDS_H_
#define DWELL_TELEMETRY_SETTINGS_BOUNDS_H_

#include <chrono>
#include <cstdint>

namespace dwell::internal {

inline constexpr int kMaxLogFiles = 16;
inline constexpr std::uint64_t kLeastLogBytes = 256 << 10;  // So that a file holds 16 KiB or more.
inline constexpr int kMaxRecordRate = 1'000'000;
inline constexpr std::uint64_t kLeastMemoryBytes = 1 << 20;
inline constexpr std::uint64_t kLeastHistoryBytes = 64 << 10;
inline constexpr std::chrono::milliseconds kLeastSummaryInterval{10};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SETTINGS_BOUNDS_H_
