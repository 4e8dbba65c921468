// Splits a stretch of a thread's time into time on a CPU, waiting for one, and blocked.
//
// The kernel's figures are known only at readings, which seldom fall on an event's two ends:
//
//     readings   |         |         |  |  |  |    |
//     event                     [==============]
//
// Between two readings within the event, all that was used is the event's. Where two readings
// straddle an end, the part outside is taken off, as if it had been spent like the stretch before
// the event. So each part has a best estimate, and a floor that holds however the time outside was
// spent. For example, 9 ms of CPU time in 10 ms, of which 4 ms lie within the event, give it at
// least 3 ms.

#ifndef DWELL_TELEMETRY_DIAGNOSE_ACCOUNTING_H_
#define DWELL_TELEMETRY_DIAGNOSE_ACCOUNTING_H_

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "telemetry/clock/tick_clock.h"
#include "telemetry/segment/usage.h"

namespace dwell::internal {

struct Accounting {
  enum PartIndex : std::uint8_t { kOnCpu, kRunqueue, kBlocked };

  // Some of the stretch, and where the thread was seen to be at one end of that.
  struct Sample {
    Position position;
    std::array<double, 3> parts_us;
    double faults;
    double span_us;  // Between the two readings.
    bool was_stopped;
    bool has_moved;  // It was not seen in the same position at the other end.
  };
  struct Part {
    double us = 0;
    double at_least_us = 0;
  };

  std::optional<double> window_us;  // From the first reading that was used to the last.
  // Where all three are known, they add up to the stretch.
  std::optional<Part> cpu;
  std::optional<Part> runqueue;
  std::optional<Part> blocked;
  std::optional<Part> off_cpu;  // The last two together, which is known without schedstat.
  // `cpu`, shared out as the kernel's timer tick found the thread. Empty if no tick fell in it.
  std::optional<double> user_us;
  std::optional<double> kernel_us;

  // Of the time that was neither on a CPU nor known to be spent waiting for one: how much passed
  // although the thread never went to sleep, and how much while it was seen stopped.
  double sleepless_us = 0;
  double stopped_us = 0;

  // Between the least and the most that the process had resident, in the readings within it.
  std::optional<std::uint64_t> resident_range_kib;
  Usage used{};  // The faults, switches and migrations, and `cpu` in nanoseconds.

  std::vector<Sample> samples;
};

// `readings` are in the order of time.
Accounting Account(std::span<const Reading> readings, Tick from, Tick to, TickRate rate);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_DIAGNOSE_ACCOUNTING_H_
