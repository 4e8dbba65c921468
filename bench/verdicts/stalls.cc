#include "bench/verdicts/stalls.h"

#include <algorithm>
#include <random>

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

}  // namespace dwell::bench
