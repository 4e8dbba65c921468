// What the kernel has counted for one thread, as plain numbers.

#ifndef DWELL_TELEMETRY_SEGMENT_USAGE_H_
#define DWELL_TELEMETRY_SEGMENT_USAGE_H_

#include <cstdint>

#include "dwell/clock.h"

namespace dwell::internal {

struct Usage {
  enum Field : std::uint8_t {
    kCpuNs,
    kRunqueueNs,
    kUserNs,
    kKernelNs,
    kMinorFaults,
    kMajorFaults,
    kVoluntarySwitches,
    kInvoluntarySwitches,
    kMigrations,
    kFieldCount,
  };

  bool Has(Field field) const noexcept { return (known >> field & 1) != 0; }
  std::uint64_t operator[](Field field) const noexcept { return values[field]; }

  void Set(Field field, std::uint64_t value) noexcept {
    values[field] = value;
    known |= 1U << field;
  }

  // The growth of each field that both know, and that has not stepped back.
  Usage Since(const Usage& earlier) const noexcept {
    Usage growth{};
    for (unsigned i = 0; i < kFieldCount; ++i) {
      const auto field = static_cast<Field>(i);
      if (Has(field) && earlier.Has(field) && values[i] >= earlier[field]) {
        growth.Set(field, values[i] - earlier[field]);
      }
    }
    return growth;
  }

  std::uint64_t values[kFieldCount];
  std::uint32_t known;  // A bit for each field.
};

// A thread's usage at one moment, read by the thread itself or by the observer.
struct Reading {
  Tick at;  // kNoTick for no reading.
  Usage usage;
  char state;  // As ps shows it; 0 if that is unknown.
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_USAGE_H_
