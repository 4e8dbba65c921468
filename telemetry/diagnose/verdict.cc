#include "telemetry/diagnose/verdict.h"

#include <algorithm>

namespace dwell::internal {
namespace {

using format::Verdict;

// A cause must be the largest part, and be sure of this share of the cost.
constexpr double kLeastShare = 0.4;

// A fault costs at least this, so enough of them explain the time whatever the timer tick says.
constexpr double kCheapestFaultUs = 0.5;
// The most that one costs in a virtual machine, and the most to clear a huge page.
constexpr double kDearestFaultUs = 25;
constexpr double kDearestHugeFaultUs = 1000;

bool WasFaulting(const Accounting& time) {
  const double faults = static_cast<double>(time.used[Usage::kMinorFaults]) +
                        static_cast<double>(time.used[Usage::kMajorFaults]);
  const double cpu_us = time.cpu->us;
  const double kernel_share = time.kernel_us.value_or(0) / cpu_us;
  return faults * kCheapestFaultUs >= cpu_us / 2 ||
         (kernel_share >= 0.4 && faults * kDearestFaultUs >= cpu_us) ||
         (kernel_share >= 0.8 && faults >= 16 && faults * kDearestHugeFaultUs >= cpu_us);
}

// `runnable` says whether the thread was ready to run, where schedstat tells.
Verdict OffCpuVerdict(const Accounting& time, const Diagnosis& diagnosis, double off_us,
                      std::optional<bool> runnable) {
  const Usage& used = time.used;
  const bool never_slept = time.sleepless_us > off_us / 2;
  if (!runnable && used.Has(Usage::kInvoluntarySwitches) &&
      never_slept != (used[Usage::kInvoluntarySwitches] == 0)) {
    runnable = never_slept;
  }
  // Kernels differ in whether they count a throttled thread as waiting for a CPU.
  if (diagnosis.throttled_us.value_or(0) >= off_us / 2 && (runnable == true || never_slept))
    return Verdict::kThrottled;
  if (runnable == true) return Verdict::kPreempted;
  // A thread that lost time without sleeping or being preempted had its virtual CPU taken away.
  if (never_slept) return Verdict::kPaused;
  if (!runnable) return Verdict::kUnknown;
  if (diagnosis.paused_us >= off_us / 2) return Verdict::kPaused;
  if (used[Usage::kMajorFaults] > used[Usage::kVoluntarySwitches] / 2) return Verdict::kPageFaults;
  return Verdict::kBlocked;
}

void JudgeCost(const Accounting& time, double cost_us, Diagnosis& diagnosis) {
  if (!time.cpu) return;
  Accounting::Part off = *time.off_cpu;
  std::optional<bool> runnable;
  if (time.runqueue) {
    runnable = time.runqueue->us > time.blocked->us;
    off = *runnable ? *time.runqueue : *time.blocked;
  }
  const bool on_cpu = time.cpu->us >= off.us;
  const Accounting::Part largest = on_cpu ? *time.cpu : off;
  if (largest.at_least_us < cost_us * kLeastShare || largest.us == 0) return;
  if (on_cpu) {
    diagnosis.verdict = WasFaulting(time) ? Verdict::kPageFaults : Verdict::kCpu;
  } else {
    diagnosis.verdict = OffCpuVerdict(time, diagnosis, off.us, runnable);
  }
  if (diagnosis.verdict != Verdict::kUnknown) diagnosis.explained_us = largest.us;
}

}  // namespace

Diagnosis Diagnose(const Capture& capture, const Accounting& time, const Interference& interference,
                   TickRate rate) {
  const CaptureHead& head = capture.head();
  Diagnosis diagnosis{.paused_us = rate.Us(interference.paused_ticks)};
  if (interference.throttled_ticks) diagnosis.throttled_us = rate.Us(*interference.throttled_ticks);

  const std::span<const BucketUse> buckets = capture.buckets();
  const auto worst = std::max_element(
      buckets.begin(), buckets.end(),
      [](const BucketUse& a, const BucketUse& b) { return a.total_ticks < b.total_ticks; });
  if (worst != buckets.end() && worst->total_ticks >= std::max(head.nested_ticks, head.other_ticks))
    diagnosis.worst_bucket = *worst;

  if (head.only_late()) {
    diagnosis.verdict = Verdict::kQueued;
    diagnosis.explained_us = rate.Us(head.delay_ticks());
  } else {
    diagnosis.paused_us = std::max(diagnosis.paused_us, time.stopped_us);
    JudgeCost(time, rate.Us(head.event.cost_ticks), diagnosis);
  }
  return diagnosis;
}

}  // namespace dwell::internal
