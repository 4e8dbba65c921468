// Between the types of the public headers and their plain twins in a segment.

#ifndef DWELL_TELEMETRY_COUNTERS_COUNTS_H_
#define DWELL_TELEMETRY_COUNTERS_COUNTS_H_

#include <algorithm>

#include "dwell/environment.h"
#include "dwell/pmu/counters.h"
#include "telemetry/segment/capture.h"

namespace dwell::internal {

static_assert(kMaxPmuEvents == pmu::kMaxEvents);

inline Usage UsageFrom(const ThreadUsage& from) noexcept {
  Usage usage{};
  if (from.cpu_ns) usage.Set(Usage::kCpuNs, *from.cpu_ns);
  if (from.runqueue_ns) usage.Set(Usage::kRunqueueNs, *from.runqueue_ns);
  if (!from.rusage) return usage;
  usage.Set(Usage::kUserNs, from.rusage->user_ns);
  usage.Set(Usage::kKernelNs, from.rusage->kernel_ns);
  usage.Set(Usage::kMinorFaults, from.rusage->minor_faults);
  usage.Set(Usage::kMajorFaults, from.rusage->major_faults);
  usage.Set(Usage::kVoluntarySwitches, from.rusage->voluntary_switches);
  usage.Set(Usage::kInvoluntarySwitches, from.rusage->involuntary_switches);
  return usage;
}

inline PmuCount ToCount(const pmu::Value& value) noexcept {
  return {value.count, value.running_share, static_cast<std::uint8_t>(value.missing)};
}

inline pmu::Value ToValue(const PmuCount& count) noexcept {
  const auto missing = static_cast<pmu::Missing>(count.missing);
  if (missing > pmu::Missing::kUntrusted) return {};
  if (missing != pmu::Missing::kNone) return {.missing = missing};
  return count.running_share > 0 && count.running_share <= 1
             ? pmu::Value{count.count, count.running_share, missing}
             : pmu::Value();
}

// For an estimate, which bad input can make any size.
inline std::uint64_t RoundedCount(double count) noexcept {
  return count > 0 ? static_cast<std::uint64_t>(std::min(count + 0.5, 0x1p63)) : 0;
}

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_COUNTERS_COUNTS_H_
