// The stalls that the benchmark injects, and the right answer for each.

#ifndef DWELL_BENCH_VERDICTS_STALLS_H_
#define DWELL_BENCH_VERDICTS_STALLS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "scheduler_sim/workload/workload.h"

namespace dwell::bench {

struct StallKind {
  sim::FaultKind fault;
  std::string_view answer;  // The verdict; for `queued`, the delay's cause.
  // Under `dwell run`, the bucket of the call that stalls; empty where it is in no wrapped call.
  std::string_view call = "";
};

inline constexpr std::array<StallKind, 9> kStallKinds = {{
    {sim::FaultKind::kSpin, "cpu"},
    {sim::FaultKind::kSleep, "blocked", "sleep"},
    {sim::FaultKind::kLock, "blocked"},
    {sim::FaultKind::kPipe, "blocked", "file_io"},
    {sim::FaultKind::kPages, "page_faults"},
    {sim::FaultKind::kHog, "preempted"},
    {sim::FaultKind::kStop, "paused"},
    {sim::FaultKind::kLateBehindEvent, "behind_event"},
    {sim::FaultKind::kLateBehindHog, "runqueue"},
}};

constexpr const StallKind& StallKindOf(sim::FaultKind fault) {
  return *std::ranges::find(kStallKinds, fault, &StallKind::fault);
}

// Poisson traffic with `per_kind` stalls of each kind, one at a time. Their order, their buckets
// and their lengths, from 1.25 to 5 thresholds, follow from the seed.
sim::Workload WorkloadWithStalls(int per_kind, std::uint64_t seed, sim::Duration threshold);

// Joins those stalls in pairs of different verdicts, which strike at the same time. One of each
// pair is from 1.5 to 2 times as long as the other.
void MixInPairs(sim::Workload& workload, sim::Duration threshold);

}  // namespace dwell::bench

#endif  // DWELL_BENCH_VERDICTS_STALLS_H_
