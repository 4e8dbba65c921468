// Finds out by trying what the kernel will count, and why it won't count the rest.

#ifndef DWELL_PMU_COUNTERS_PROBE_H_
#define DWELL_PMU_COUNTERS_PROBE_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dwell/pmu/counters.h"
#include "pmu/events/cpu.h"

namespace dwell::pmu {

// Every PMU that Linux drives has four general counters, though the NMI watchdog may hold one.
inline constexpr std::size_t kHardwareGroupSize = 4;

// Whether events of this perf_event type are counted by the CPU's cores.
bool IsCoreType(std::uint32_t type);

// The counters that work for `entry`: one for each kind of core. With none, `entry` says why.
// `slots` is Intel's counter of that name if the plan has it, or null.
std::vector<CounterPlan::Counter> ProbeEvent(Kernel& kernel, const std::vector<CorePmu>& cores,
                                             const CounterPlan::Counter* slots,
                                             CounterPlan::Entry& entry);

// Whether the counters open as one group, and if `must_run`, get on the PMU too.
bool GroupFits(Kernel& kernel, std::span<const CounterPlan::Counter> counters, bool must_run);
bool LacksDescriptorsFor(Kernel& kernel, std::span<const CounterPlan::Counter> counters);

// Counts cycles and instructions around a short spin. If no CPU could have given the counts, says
// what they were. A trial that cannot run says nothing against the PMU.
std::optional<std::string> FindImplausibleCount(Kernel& kernel);

}  // namespace dwell::pmu

#endif  // DWELL_PMU_COUNTERS_PROBE_H_
