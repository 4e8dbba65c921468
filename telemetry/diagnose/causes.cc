#include "telemetry/diagnose/causes.h"

#include <algorithm>
#include <utility>

namespace dwell::internal {
namespace {

using format::Verdict;
using Detail = Cause::Detail;

// A fault costs at least this, so enough of them explain the time whatever the timer tick says.
constexpr double kCheapestFaultUs = 0.5;
// The most that one costs in a virtual machine.
constexpr double kDearestFaultUs = 25;

// Faults that add this much resident memory each are mostly huge ones. Clearing one of 2 MiB takes
// between these times.
constexpr double kLeastHugeFaultKib = 256;
constexpr double kHugePageKib = 2048;
constexpr double kCheapestHugeFaultUs = 40;
constexpr double kDearestHugeFaultUs = 512 * kDearestFaultUs;

// /proc/stat counts in steps of 10 ms, so less than two of them may be nothing.
constexpr double kLeastFromProcStatUs = 19'000;

// Takes up to `most` out of `from`, and returns that.
double Take(double& from, double most) {
  const double taken = std::clamp(most, 0.0, from);
  from -= taken;
  return taken;
}

// The part of `cpu_us` that went into page faults.
Cause FaultsIn(const Accounting& time, double cpu_us) {
  const double faults = static_cast<double>(time.used[Usage::kMinorFaults]) +
                        static_cast<double>(time.used[Usage::kMajorFaults]);
  const auto grown_kib = static_cast<double>(time.used[Usage::kResidentKib]);
  const bool are_huge = faults >= 4 && grown_kib >= faults * kLeastHugeFaultKib &&
                        grown_kib <= 2 * faults * kHugePageKib;
  const double huge_pages = grown_kib / kHugePageKib;
  const double least_us = are_huge ? huge_pages * kCheapestHugeFaultUs : faults * kCheapestFaultUs;
  const double most_us = are_huge ? huge_pages * kDearestHugeFaultUs : faults * kDearestFaultUs;

  // The split comes from the timer tick, so "mostly" is as near to "all" as it can tell.
  const double kernel_share = time.kernel_us ? *time.kernel_us / time.cpu->us : 0;
  double us = std::max(least_us, cpu_us * kernel_share <= most_us ? cpu_us * kernel_share : 0);
  if (us >= cpu_us * 2 / 3 || least_us >= cpu_us / (time.kernel_us ? 2 : 4)) us = cpu_us;
  return {Verdict::kPageFaults, are_huge ? Detail::kHugePages : Detail::kNone, Accounting::kOnCpu,
          us >= cpu_us / 5 ? us : 0};
}

void AddTimeOnCpu(const Accounting& time, const Interference& around, double forking_us,
                  Causes& causes) {
  double cpu_us = time.cpu->us;
  if (cpu_us == 0) return;
  // Without paravirtual accounting, the kernel charges steal time to the thread that was running.
  if (const double stolen_us = around.stolen_us - time.off_cpu->us;
      stolen_us >= kLeastFromProcStatUs)
    causes.push_back(
        {Verdict::kPaused, Detail::kSteal, Accounting::kOnCpu, Take(cpu_us, stolen_us)});

  // A fork copies page tables in the kernel, and the few faults that follow it are not its cost.
  if (cpu_us > forking_us && forking_us < cpu_us / 2) {
    causes.push_back(FaultsIn(time, cpu_us - forking_us));
    Take(cpu_us, causes.back().us);
  }
  causes.push_back({Verdict::kCpu, Detail::kNone, Accounting::kOnCpu, cpu_us});
}

void AddTimeOffCpu(const Accounting& time, const Interference& around, Causes& causes) {
  const Usage& used = time.used;
  double runnable_us = time.runqueue ? time.runqueue->us : 0;
  double asleep_us = time.off_cpu->us - runnable_us;
  double sleepless_us = time.sleepless_us;

  // Without schedstat, the kind of context switch decides, if there was only one kind.
  const bool was_preempted = used[Usage::kInvoluntarySwitches] > 0;
  if (!time.runqueue && was_preempted && sleepless_us > asleep_us / 2) {
    runnable_us = std::exchange(asleep_us, 0);
  } else if (!time.runqueue && (was_preempted || !used.Has(Usage::kInvoluntarySwitches))) {
    return causes.push_back({Verdict::kUnknown, Detail::kNone, Accounting::kBlocked, asleep_us});
  }

  // A thread that lost time with no sleep and no wait for a CPU had that CPU taken from under it.
  const double stopped_us = Take(asleep_us, time.stopped_us);
  double lost_us = Take(asleep_us, std::max(sleepless_us, around.paused_us - stopped_us));

  // Kernels differ in whether they count a throttled thread as waiting for a CPU.
  double quota_us = around.throttled_us.value_or(0);
  if (quota_us >= (lost_us + runnable_us) * 2 / 3) quota_us = lost_us + runnable_us;
  const auto part = lost_us > runnable_us ? Accounting::kBlocked : Accounting::kRunqueue;
  double throttled_us = Take(lost_us, quota_us);
  throttled_us += Take(runnable_us, quota_us - throttled_us);
  causes.push_back({Verdict::kThrottled, Detail::kNone, part, throttled_us});

  if (around.interrupt_us >= std::max(kLeastFromProcStatUs, lost_us / 2) &&
      around.interrupt_us > around.stolen_us)
    causes.push_back({Verdict::kPreempted, Detail::kInterrupts, Accounting::kBlocked,
                      std::exchange(lost_us, 0)});
  const bool was_stolen =
      around.stolen_us >= std::max(kLeastFromProcStatUs, (stopped_us + lost_us) / 2);
  causes.push_back({Verdict::kPaused, was_stolen ? Detail::kSteal : Detail::kNone,
                    Accounting::kBlocked, stopped_us + lost_us});
  causes.push_back({Verdict::kPreempted, Detail::kNone, Accounting::kRunqueue, runnable_us});

  // Each fault from disk is one sleep.
  const bool was_paging = used[Usage::kMajorFaults] > used[Usage::kVoluntarySwitches] / 2;
  causes.push_back({was_paging ? Verdict::kPageFaults : Verdict::kBlocked,
                    was_paging ? Detail::kFromDisk : Detail::kNone, Accounting::kBlocked,
                    asleep_us});
}

}  // namespace

Causes CausesOf(const Accounting& time, const Interference& around, double cost_us,
                double forking_us) {
  if (!time.cpu) return {{.us = cost_us}};
  constexpr std::size_t kMostCauses = 8;
  Causes causes;
  causes.reserve(kMostCauses);
  AddTimeOnCpu(time, around, forking_us, causes);
  AddTimeOffCpu(time, around, causes);

  // Faults take time both on the CPU and off it, and so can a pause. Each is still one cause.
  for (auto cause = causes.begin(); cause != causes.end(); ++cause) {
    const auto same = std::ranges::find(causes.begin(), cause, cause->verdict, &Cause::verdict);
    if (same == cause || cause->verdict == Verdict::kPreempted) continue;
    if (cause->us > same->us) std::swap(*cause, *same);
    same->us += std::exchange(cause->us, 0);
  }
  std::erase_if(causes, [](const Cause& cause) { return cause.us <= 0; });
  return causes;
}

}  // namespace dwell::internal
