#include "pmu/counters/probe.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "pmu/counters/attributes.h"
#include "pmu/text/text.h"

namespace dwell::pmu {
namespace {

using Counter = CounterPlan::Counter;

// A shorter trial is mostly the system calls around it.
constexpr std::uint64_t kShortestTrialNs = 20'000;
// At a turn for each cycle, a 6 GHz core takes twice kShortestTrialNs.
constexpr int kSpinTurns = 250'000;
// Real cores give 0.1 to 50 cycles or instructions in a nanosecond.
constexpr double kLeastCountPerNs = 0.001;
constexpr double kMostCountPerNs = 100;
// Time that a hypervisor takes passes for running time, so one bad trial proves nothing.
constexpr int kTrialsToDistrust = 3;
constexpr std::uint64_t kFirstZenFamily = 0x17;

struct SpinCount {
  bool plausible() const {
    if (running_ns < kShortestTrialNs) return true;
    const double per_ns = static_cast<double>(count) / static_cast<double>(running_ns);
    return per_ns >= kLeastCountPerNs && per_ns <= kMostCountPerNs;
  }

  std::uint64_t count = 0;
  std::uint64_t running_ns = 0;
};

// Opens a group, and closes it again.
class TrialGroup {
 public:
  TrialGroup(Kernel& kernel, std::span<const Counter> counters)
      : kernel_(kernel), size_(counters.size()) {
    for (const Counter& counter : counters) {
      const int fd =
          kernel.Open(CountingAttributes(counter, fds_.empty()), 0, fds_.empty() ? -1 : fds_[0]);
      if (fd < 0) {
        error_ = -fd;
        break;
      }
      fds_.push_back(fd);
    }
  }
  TrialGroup(const TrialGroup&) = delete;
  TrialGroup& operator=(const TrialGroup&) = delete;
  ~TrialGroup() {
    for (auto it = fds_.rbegin(); it != fds_.rend(); ++it) kernel_.Close(*it);
  }

  // A lack of descriptors may pass, so it says nothing against the events.
  int error() const { return MissingFromErrno(error_) == Missing::kNoDescriptors ? 0 : error_; }

  bool lacks_descriptors() const { return error_ != 0 && error() == 0; }

  bool Runs() {
    if (error_ != 0) return error() == 0 && size_ <= kHardwareGroupSize;  // Untried: be modest.
    std::uint64_t words[3 + kMaxEvents] = {};
    return kernel_.Enable(fds_[0]) == 0 && kernel_.Read(fds_[0], words) >= 3 && words[2] > 0;
  }

  // For a group of one. Zeros if it cannot be counted.
  SpinCount CountSpin() {
    std::uint64_t before[4] = {};  // The number of counts, time enabled, time running, the count.
    std::uint64_t after[4] = {};
    if (error_ != 0 || kernel_.Enable(fds_[0]) != 0 || kernel_.Read(fds_[0], before) != 4)
      return {};
    for (int turn = 0; turn < kSpinTurns; ++turn) asm volatile("" : "+r"(turn));
    if (kernel_.Read(fds_[0], after) != 4) return {};
    return {.count = after[3] - before[3], .running_ns = after[2] - before[2]};
  }

 private:
  Kernel& kernel_;
  std::size_t size_;
  std::vector<int> fds_;
  int error_ = 0;
};

int TryAlone(Kernel& kernel, const Counter& counter) {
  return TrialGroup(kernel, {&counter, 1}).error();
}

bool HappensOnlyInKernel(const EventSpec& event) {
  return event.type == PERF_TYPE_SOFTWARE && (event.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                              event.config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

bool HasPmu(Kernel& kernel) {
  const Counter cycles{
      .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .exclude_kernel = true};
  return TryAlone(kernel, cycles) != ENOENT;
}

bool IsLastLevelCacheEvent(const EventSpec& event) {
  return event.type == PERF_TYPE_HW_CACHE && (event.config & 0xff) == PERF_COUNT_HW_CACHE_LL;
}

bool IsZen(Kernel& kernel) {
  const std::vector<std::string> id = Split(HostCpuId(kernel), '-');
  return id.size() > 1 && (id[0] == "AuthenticAMD" || id[0] == "HygonGenuine") &&
         ParseInteger(id[1]).value_or(0) >= kFirstZenFamily;
}

std::string Explain(const EventSpec& event, Missing missing, int error, Kernel& kernel) {
  const std::string level(
      Trimmed(kernel.ReadFile("/proc/sys/kernel/perf_event_paranoid").value_or("unreadable")));
  switch (missing) {
    case Missing::kNoPmu:
      return "this host has no hardware PMU, as is usual in a virtual machine";
    case Missing::kParanoid:
      return fmt::format("perf_event_open is denied and kernel.perf_event_paranoid is {}; {}",
                         level,
                         level == "-1" || ParseInteger(level).value_or(3) <= 2
                             ? "that allows it, so look to SELinux or AppArmor"
                             : "it must be 2 or less");
    case Missing::kNeedsKernel:
      if (error == 0) return "it happens in the kernel, which :u leaves out";
      return fmt::format(
          "it happens in the kernel and kernel.perf_event_paranoid is {}; it must be 1 or less",
          level);
    case Missing::kForbidden:
      if (error == ENOSYS)
        return "perf_event_open is absent from this kernel, or hidden by seccomp";
      return "perf_event_open is refused, most likely by seccomp; in a container add CAP_PERFMON";
    default:
      if (IsLastLevelCacheEvent(event) && IsZen(kernel)) {
        return "AMD Zen has no generic LLC events: its L3 counters belong to no thread";
      }
      if (error == ENOENT) return "this CPU or kernel has no such event";
      return "this CPU or kernel cannot count it: " + std::generic_category().message(error);
  }
}

Counter PlainCounter(const EventSpec& event) {
  return {.type = event.type,
          .config = event.config,
          .config1 = event.config1,
          .config2 = event.config2,
          .exclude_user = event.exclude_user,
          .exclude_kernel = event.exclude_kernel,
          .pmu = IsCoreType(event.type) ? Counter::kAnyCore : event.type};
}

std::vector<Counter> CountersOnEachCore(const EventSpec& event, const std::vector<CorePmu>& cores) {
  std::vector<Counter> counters;
  for (const CorePmu& core : cores) {
    Counter counter = PlainCounter(event);
    const auto variant = std::find_if(event.variants.begin(), event.variants.end(),
                                      [&](const auto& each) { return each.pmu == core.name; });
    if (variant != event.variants.end()) {
      counter.config = variant->config;
      counter.config1 = variant->config1;
    } else if (!event.variants.empty()) {
      continue;
    }
    if (cores.size() > 1) {
      counter.pmu = core.type;
      if (event.type == PERF_TYPE_RAW) {
        counter.type = core.type;
      } else {
        counter.config |= std::uint64_t{core.type} << 32;
      }
    }
    counters.push_back(counter);
  }
  return counters;
}

struct Trial {
  int error = ENOENT;
  bool denied_kernel = false;
};

Trial TryCounter(Kernel& kernel, const Counter* slots, Counter& counter) {
  Trial trial{TryAlone(kernel, counter)};
  if (trial.error == EACCES && !counter.exclude_kernel) {
    counter.exclude_kernel = trial.denied_kernel = true;
    trial.error = TryAlone(kernel, counter);
  }
  // Intel's topdown events open only in a group that `slots` leads.
  if (trial.error == EINVAL && slots != nullptr && slots->pmu == counter.pmu &&
      GroupFits(kernel, std::array{*slots, counter}, /*must_run=*/false)) {
    counter.follows_slots = true;
    trial.error = 0;
  }
  return trial;
}

}  // namespace

bool IsCoreType(std::uint32_t type) {
  return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
}

std::vector<Counter> ProbeEvent(Kernel& kernel, const std::vector<CorePmu>& cores,
                                const Counter* slots, CounterPlan::Entry& entry) {
  const EventSpec& event = entry.event;
  std::vector<Counter> counters;
  Trial trial;
  const auto attempt = [&](Counter counter) {
    trial = TryCounter(kernel, slots, counter);
    if (trial.error != 0) return;
    counters.push_back(counter);
    entry.user_only = counter.exclude_kernel;
  };
  if (IsCoreType(event.type) && (cores.size() > 1 || !event.variants.empty())) {
    for (const Counter& counter : CountersOnEachCore(event, cores)) attempt(counter);
  }
  // Also for a hybrid whose kernel is too old to take a PMU's type in a generic event.
  if (counters.empty() && event.variants.empty()) attempt(PlainCounter(event));

  if (!counters.empty()) {
    if (!entry.user_only || !(event.exclude_user || HappensOnlyInKernel(event))) return counters;
    entry.missing = Missing::kNeedsKernel;  // It would open, and read 0 for ever.
    trial.error = trial.denied_kernel ? EACCES : 0;
  } else if (trial.error == ENOENT && IsCoreType(event.type) && !HasPmu(kernel)) {
    entry.missing = Missing::kNoPmu;
  } else {
    entry.missing = MissingFromErrno(trial.error);
  }
  entry.why = Explain(event, entry.missing, trial.error, kernel);
  return {};
}

bool GroupFits(Kernel& kernel, std::span<const Counter> counters, bool must_run) {
  TrialGroup group(kernel, counters);
  return must_run ? group.Runs() : group.error() == 0;
}

bool LacksDescriptorsFor(Kernel& kernel, std::span<const Counter> counters) {
  return TrialGroup(kernel, counters).lacks_descriptors();
}

std::optional<std::string> FindImplausibleCount(Kernel& kernel) {
  for (const auto& [name, config] : {std::pair{"cycles", PERF_COUNT_HW_CPU_CYCLES},
                                     {"instructions", PERF_COUNT_HW_INSTRUCTIONS}}) {
    const Counter counter{.type = PERF_TYPE_HARDWARE, .config = config, .exclude_kernel = true};
    TrialGroup group(kernel, {&counter, 1});
    SpinCount spin = group.CountSpin();
    for (int trial = 1; trial < kTrialsToDistrust && !spin.plausible(); ++trial)
      spin = group.CountSpin();
    if (!spin.plausible()) {
      return fmt::format("{} {} in a spin of {} us", spin.count, name, spin.running_ns / 1000);
    }
  }
  return std::nullopt;
}

}  // namespace dwell::pmu
