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
    kResidentKib,  // Of the whole process.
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

// Where a thread is, within its innermost event.
struct Position {
  enum Kind : std::uint8_t { kInNoBucket, kInCost, kAfterLap };

  bool operator==(const Position&) const = default;

  std::uint8_t depth;  // 1 in an outermost event; 0 in none, or if that is unknown.
  std::uint8_t kind;
  std::uint8_t bucket;  // Its index.
};

// A thread's usage at one moment, read by the thread itself or by the observer.
struct Reading {
  bool is_stopped() const noexcept { return state == 'T' || state == 't'; }
  Tick at;  // kNoTick for no reading.
  Usage usage;
  char state;  // As ps shows it; 0 if that is unknown.
  Position position;
  std::uint16_t processor;  // The CPU that it last ran on, plus 1; or 0.
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_USAGE_H_
