// Splits an event's cost by cause. It is arithmetic on what was measured.

#ifndef DWELL_TELEMETRY_DIAGNOSE_CAUSES_H_
#define DWELL_TELEMETRY_DIAGNOSE_CAUSES_H_

#include <optional>
#include <vector>

#include "telemetry/diagnose/accounting.h"
#include "telemetry/format/vocabulary.h"

namespace dwell::internal {

// What went on around a thread in some stretch of time.
struct Interference {
  double paused_us = 0;                // The whole process stood still.
  std::optional<double> throttled_us;  // Empty where no cgroup can be read.
  bool may_have_hidden_quota = false;  // Above its cgroup namespace, where the kernel doesn't tell.
  double stolen_us = 0;                // The hypervisor had its CPU.
  double interrupt_us = 0;             // Its CPU was handling interrupts.
  double lag_us = 0;                   // How far the readings of its CPU time may be behind.
};

struct Cause {
  enum class Detail : std::uint8_t {
    kNone,
    kHugePages,
    kFromDisk,
    kSteal,
    kInterrupts,
    kSuspended
  };

  // The thread's own work, as against what kept it from that.
  bool is_own_work() const {
    return verdict == format::Verdict::kCpu || verdict == format::Verdict::kBlocked ||
           verdict == format::Verdict::kPageFaults;
  }

  format::Verdict verdict = format::Verdict::kUnknown;
  Detail detail = Detail::kNone;
  Accounting::PartIndex part = Accounting::kOnCpu;  // Which of the kernel's figures holds it.
  double us = 0;
};

using Causes = std::vector<Cause>;

// They add up to the cost, in no order. `forking_us` of that was spent in fork.
Causes CausesOf(const Accounting& time, const Interference& around, double cost_us,
                double forking_us);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_DIAGNOSE_CAUSES_H_
