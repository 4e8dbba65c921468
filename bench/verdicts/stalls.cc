#include "bench/verdicts/stalls.h"

#include <algorithm>
#include <random>
#include <utility>

namespace dwell::bench {

sim::Workload WorkloadWithStalls(int per_kind, std::uint64_t seed, sim::Duration threshold) {
  using namespace std::chrono_literals;
  constexpr sim::Duration kGap = 50ms;

  sim::Workload workload{.seed = seed};
  workload.resources.push_back({.destinations = {"out"},
                                .sources = {{.name = "in",
                                             .binding = {.destinations = {0}},
                                             .arrivals = sim::ArrivalKind::kPoisson,
                                             .rate = 2000,
                                             .work = 20us}}});
  for (const StallKind& kind : kStallKinds) {
    workload.faults.insert(workload.faults.end(), per_kind, {.kind = kind.fault});
  }
  std::mt19937_64 random(seed);
  std::shuffle(workload.faults.begin(), workload.faults.end(), random);
  sim::Duration at = kGap;
  for (sim::FaultSpec& fault : workload.faults) {
    fault.site = static_cast<sim::Site>(random() % sim::kSites.size());
    fault.duration = threshold * static_cast<int>(25'000 + random() % 75'001) / 20'000;
    fault.schedule.at = at;
    at += fault.duration + kGap;
  }
  workload.duration = at;
  return workload;
}

void MixInPairs(sim::Workload& workload, sim::Duration threshold) {
  std::mt19937_64 random(workload.seed);
  const std::vector<sim::FaultSpec> singles = std::exchange(workload.faults, {});
  for (sim::FaultSpec first : singles) {
    sim::FaultSpec second = first;
    while (StallKindOf(second.kind).answer == StallKindOf(first.kind).answer)
      second.kind = singles[random() % singles.size()].kind;
    first.duration = threshold * static_cast<int>(125 + random() % 126) / 100;
    second.duration = first.duration * static_cast<int>(150 + random() % 51) / 100;
    if (random() % 2 == 0) std::swap(first.duration, second.duration);
    workload.faults.insert(workload.faults.end(), {first, second});
  }
}

}  // namespace dwell::bench
