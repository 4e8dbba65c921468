#include <fmt/core.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <map>
#include <utility>

#include "absl/strings/str_join.h"
#include "dwell/pmu/counters.h"
#include "pmu/counters/probe.h"
#include "pmu/counters/user_read.h"
#include "pmu/text/text.h"

namespace dwell::pmu {
namespace {

using Counter = CounterPlan::Counter;

constexpr std::uint64_t kIntelSlotsConfig = 0x400;

bool IsCyclesOrInstructions(const EventSpec& event) {
  return event.type == PERF_TYPE_HARDWARE &&
         (event.config == PERF_COUNT_HW_CPU_CYCLES || event.config == PERF_COUNT_HW_INSTRUCTIONS);
}

std::map<std::uint32_t, std::vector<Counter>> HardwareByPmu(std::span<const Counter> counters) {
  std::map<std::uint32_t, std::vector<Counter>> by_pmu;
  for (const Counter& counter : counters) {
    if (counter.pmu != PERF_TYPE_SOFTWARE) by_pmu[counter.pmu].push_back(counter);
  }
  return by_pmu;
}

std::int64_t FastestReadNs(const CounterPlan& plan) {
  CounterSet set;
  set.Open(plan);
  Reading reading;
  auto fastest = std::numeric_limits<std::int64_t>::max();
  for (int i = 0; i < 16; ++i) {
    const std::int64_t began = plan.kernel().MonotonicNs();
    set.Read(reading);
    fastest = std::min(fastest, plan.kernel().MonotonicNs() - began);
  }
  return fastest;
}

}  // namespace

std::string_view MissingName(Missing missing) noexcept {
  constexpr std::string_view kNames[] = {
      "none",           "no_pmu",      "unsupported", "paranoid", "forbidden", "needs_kernel",
      "no_descriptors", "not_counted", "not_read",    "no_room",  "untrusted"};
  return kNames[static_cast<std::size_t>(missing)];
}

Missing MissingFromErrno(int error) noexcept {
  switch (error) {
    case EACCES:
      return Missing::kParanoid;
    case EPERM:
    case ENOSYS:
      return Missing::kForbidden;
    case EMFILE:
    case ENFILE:
      return Missing::kNoDescriptors;
    case ESRCH:  // The thread has ended.
      return Missing::kNotRead;
    default:
      return Missing::kUnsupported;
  }
}

absl::StatusOr<CounterPlan> CounterPlan::Make(const std::vector<EventSpec>& events, Kernel& kernel,
                                              UserReads user_reads) {
  return Make(events, {.user_reads = user_reads}, kernel);
}

absl::StatusOr<CounterPlan> CounterPlan::Make(const std::vector<EventSpec>& events,
                                              const PlanOptions& options, Kernel& kernel) {
  if (events.size() > kMaxEvents) {
    return absl::InvalidArgumentError(
        fmt::format("{} events were asked for; the limit is {}", events.size(), kMaxEvents));
  }
  WatchForForks();
  CounterPlan plan(kernel);
  for (const EventSpec& event : events) plan.entries_.push_back({.event = event});
  std::vector<Counter> counters = plan.Probe();
  if (counters.size() > kMaxCounters) {
    return absl::InvalidArgumentError(
        fmt::format("these events need {} counters on this hybrid CPU; the limit is {}",
                    counters.size(), kMaxCounters));
  }
  plan.DropUntrusted(counters);
  if (options.only_what_fits) plan.DropWhatHasNoRoom(counters);
  for (const auto& [pmu, members] : HardwareByPmu(counters)) {
    options.only_what_fits ? plan.AddGroup(members) : plan.Pack(members);
  }
  // Software events go apart from the hardware groups, so that they are never multiplexed.
  std::erase_if(counters, [](const Counter& counter) { return counter.pmu != PERF_TYPE_SOFTWARE; });
  if (!counters.empty()) plan.AddGroup(counters);

  if (options.user_reads == UserReads::kIfFaster) {
    const std::int64_t by_system_call = FastestReadNs(plan);
    plan.user_reads_ = true;
    plan.user_reads_ = FastestReadNs(plan) < by_system_call;
  } else {
    plan.user_reads_ = options.user_reads == UserReads::kAlways;
  }
  return plan;
}

std::vector<CounterPlan::Counter> CounterPlan::Probe() {
  const std::vector<CorePmu> cores = CorePmus(*kernel_);
  const bool has_slots = std::any_of(cores.begin(), cores.end(), [this](const CorePmu& core) {
    return ReadPmuFile(*kernel_, core.name, "events/slots").has_value();
  });
  std::vector<Counter> counters;
  std::optional<Counter> slots;
  for (const bool slots_pass : {true, false}) {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const EventSpec& event = entries_[i].event;
      if (slots_pass !=
          (has_slots && event.type == PERF_TYPE_RAW && event.config == kIntelSlotsConfig)) {
        continue;
      }
      for (Counter counter : ProbeEvent(*kernel_, cores, slots ? &*slots : nullptr, entries_[i])) {
        counter.entry = static_cast<std::uint8_t>(i);
        counter.follows_slots |= slots_pass && !slots;
        if (slots_pass && !slots) slots = counter;
        counters.push_back(counter);
      }
    }
  }
  return counters;
}

void CounterPlan::DropUntrusted(std::vector<Counter>& counters) {
  const auto on_core = [this](const Counter& counter) {
    return IsCoreType(entries_[counter.entry].event.type);
  };
  if (std::none_of(counters.begin(), counters.end(), on_core)) return;
  const std::optional<std::string> count = FindImplausibleCount(*kernel_);
  if (!count) return;
  for (const Counter& counter : counters) {
    if (!on_core(counter)) continue;
    entries_[counter.entry].missing = Missing::kUntrusted;
    entries_[counter.entry].why = fmt::format(
        "this PMU is not trusted: it counted {}; look to the hypervisor's virtual PMU", *count);
  }
  std::erase_if(counters, on_core);
}

void CounterPlan::DropWhatHasNoRoom(std::vector<Counter>& counters) {
  // What is let in or left out as one. On a hybrid CPU it must fit on every kind of core.
  std::vector<std::vector<Counter>> candidates;
  std::vector<Counter> others;
  std::vector<Counter> kept;
  for (const Counter& counter : counters) {
    if (counter.pmu == PERF_TYPE_SOFTWARE) {
      kept.push_back(counter);
    } else if (!IsCyclesOrInstructions(entries_[counter.entry].event)) {
      others.push_back(counter);
    } else if (!candidates.empty() && candidates.back()[0].entry == counter.entry) {
      candidates.back().push_back(counter);
    } else {
      candidates.push_back({counter});
    }
  }
  for (std::vector<Counter>& cluster : Clusters(others)) candidates.push_back(std::move(cluster));

  for (const std::vector<Counter>& candidate : candidates) {
    std::vector<Counter> joined = kept;
    // Intel's `slots` must lead its group.
    const bool leads = candidate[0].follows_slots && (kept.empty() || !kept[0].follows_slots);
    joined.insert(leads ? joined.begin() : joined.end(), candidate.begin(), candidate.end());
    const auto groups = HardwareByPmu(joined);
    if (std::all_of(groups.begin(), groups.end(),
                    [this](const auto& group) { return Fits(group.second); })) {
      kept = std::move(joined);
      continue;
    }
    const bool untried = LacksDescriptorsFor(*kernel_, groups.begin()->second);
    for (const Counter& counter : candidate) {
      entries_[counter.entry].missing = untried ? Missing::kNoDescriptors : Missing::kNoRoom;
      entries_[counter.entry].why = untried
                                        ? "too few descriptors were free; raise the limit on them"
                                        : "this CPU has too few free counters; events that are "
                                          "listed by name take turns on them";
    }
  }
  counters = std::move(kept);
}

std::vector<std::vector<Counter>> CounterPlan::Clusters(std::span<const Counter> counters) const {
  std::vector<std::vector<Counter>> clusters;
  for (const Counter& counter : counters) {
    const int number = entries_[counter.entry].event.cluster;
    const auto same = std::find_if(clusters.begin(), clusters.end(), [&](const auto& cluster) {
      return cluster[0].entry == counter.entry ||
             (number != 0 && entries_[cluster[0].entry].event.cluster == number);
    });
    (same == clusters.end() ? clusters.emplace_back() : *same).push_back(counter);
  }
  return clusters;
}

void CounterPlan::Pack(const std::vector<Counter>& counters) {
  std::vector<Counter> topdown;
  std::vector<Counter> others;
  for (const Counter& counter : counters)
    (counter.follows_slots ? topdown : others).push_back(counter);
  if (!topdown.empty()) AddGroup(topdown);

  std::vector<Counter> group;
  for (const std::vector<Counter>& cluster : Clusters(others)) {
    std::vector<Counter> joined = group;
    joined.insert(joined.end(), cluster.begin(), cluster.end());
    if (group.empty() || (joined.size() <= kHardwareGroupSize && Fits(joined))) {
      group = joined;
    } else {
      AddGroupsThatFit(std::exchange(group, cluster));
    }
  }
  if (!group.empty()) AddGroupsThatFit(group);
}

bool CounterPlan::Fits(std::span<const Counter> group) const {
  // A hybrid's group runs only while the thread is on its kind of core, so it cannot be tried.
  const bool can_try = group[0].pmu == Counter::kAnyCore;
  return group.size() == 1 ||
         ((can_try || group.size() <= kHardwareGroupSize) && GroupFits(*kernel_, group, can_try));
}

void CounterPlan::AddGroupsThatFit(std::span<const Counter> group) {
  if (Fits(group)) return AddGroup(group);
  AddGroupsThatFit(group.first((group.size() + 1) / 2));
  AddGroupsThatFit(group.last(group.size() / 2));
}

void CounterPlan::AddGroup(std::span<const Counter> group) {
  groups_.emplace_back();
  for (Counter counter : group) {
    counter.group = static_cast<std::uint8_t>(groups_.size() - 1);
    groups_.back().push_back(counters_.size());
    entries_[counter.entry].counters.push_back(counters_.size());
    counters_.push_back(counter);
  }
}

std::string CounterPlan::Notice() const {
  std::map<std::string, std::vector<std::string>> names_by_cause;
  for (const Entry& entry : entries_) {
    if (entry.missing != Missing::kNone)
      names_by_cause[entry.why].push_back(Escaped(entry.event.name));
  }
  std::vector<std::string> gaps;
  gaps.reserve(names_by_cause.size());
  for (const auto& [why, names] : names_by_cause) {
    const std::string which =
        names.size() > 2 ? fmt::format("{} and {} other counters", names[0], names.size() - 1)
                         : absl::StrJoin(names, " and ");
    gaps.push_back(fmt::format("{} ({})", which, why));
  }
  return gaps.empty() ? "" : "running without " + absl::StrJoin(gaps, ", and without ");
}

}  // namespace dwell::pmu
