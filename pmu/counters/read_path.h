// The reading of a CounterSet, for its callers to inline. After a system call the CPU has lost its
// record of return addresses, so each frame between the caller and the kernel costs a
// misprediction.

#ifndef DWELL_PMU_COUNTERS_READ_PATH_H_
#define DWELL_PMU_COUNTERS_READ_PATH_H_

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>

#include "dwell/pmu/counters.h"
#include "pmu/counters/user_read.h"

namespace dwell::pmu {

// A group that never fitted still shows a running share of about 0.15%.
inline constexpr double kLeastRunningShare = 0.01;
// A hybrid's groups are read one after another, so their shares do not add up to exactly 1.
inline constexpr double kWholeHybridShare = 0.99;
// A difference above this is a step back, not a count that wrapped.
inline constexpr std::uint64_t kLargestDifference = std::numeric_limits<std::int64_t>::max();

// Kernel::Read. libc's read is a cancellation point, which a noexcept function cannot survive.
[[gnu::always_inline]] inline int ReadWords(int fd, std::span<std::uint64_t> words) noexcept {
  long bytes = SYS_read;
#if defined(__x86_64__)
  asm volatile("syscall"
               : "+a"(bytes)
               : "D"(long{fd}), "S"(words.data()), "d"(words.size_bytes())
               : "rcx", "r11", "memory");
#else
  bytes = syscall(SYS_read, fd, words.data(), words.size_bytes());
  if (bytes < 0) bytes = -errno;
#endif
  return static_cast<int>(bytes < 0 ? bytes : bytes / 8);
}

[[gnu::always_inline]] inline void CounterSet::ReadInline(Reading& reading) const noexcept {
  reading.groups_read = 0;
  if (plan_ == nullptr || fork_count_ != ForkCount()) return;
  for (std::size_t group = 0; group < plan_->groups().size(); ++group) {
    const std::vector<std::size_t>& members = plan_->groups()[group];
    const Handle& leader = handles_[members[0]];
    if (leader.fd < 0) continue;
    if (leader.page == nullptr || !ReadPages(group, reading)) {
      std::uint64_t buffer[3 + kMaxEvents];  // The number of counts, two times, then the counts.
      const std::span<std::uint64_t> words(buffer, 3 + members.size());
      const int size =
          real_kernel_ ? ReadWords(leader.fd, words) : plan_->kernel().Read(leader.fd, words);
      if (size != static_cast<int>(words.size())) continue;
      reading.times[group] = {words[1], words[2]};
      for (std::size_t i = 0; i < members.size(); ++i) reading.counts[members[i]] = words[3 + i];
    }
    reading.groups_read |= std::uint64_t{1} << group;
  }
}

[[gnu::always_inline]] inline Value CounterPlan::BetweenInline(const Reading& before,
                                                               const Reading& after,
                                                               std::size_t index) const noexcept {
  const Entry& entry = entries_[index];
  if (entry.missing != Missing::kNone) return {.missing = entry.missing};
  // On a hybrid CPU each counter runs while the thread is on its kind of core, so both add up.
  std::uint64_t count = 0;
  double share = 0;
  for (const std::size_t member : entry.counters) {
    const std::size_t group = counters_[member].group;
    if (((before.groups_read & after.groups_read) >> group & 1) == 0) return {};
    const std::uint64_t counted = after.counts[member] - before.counts[member];
    const std::uint64_t enabled_ns = after.times[group].enabled_ns - before.times[group].enabled_ns;
    const std::uint64_t running_ns = after.times[group].running_ns - before.times[group].running_ns;
    if (counted > kLargestDifference) return {};
    count += counted;
    share += running_ns >= enabled_ns
                 ? 1
                 : static_cast<double>(running_ns) / static_cast<double>(enabled_ns);
  }
  if (share >= (entry.counters.size() > 1 ? kWholeHybridShare : 1)) {
    return {count, 1, Missing::kNone};
  }
  if (share < kLeastRunningShare) return {.missing = Missing::kNotCounted};
  const double scaled = std::min(static_cast<double>(count) / share + 0.5, 0x1p63);
  // Rounding to a float must not make an estimate look exact.
  return {static_cast<std::uint64_t>(scaled), std::min(static_cast<float>(share), 0.999999F),
          Missing::kNone};
}

[[gnu::always_inline]] inline Value CounterSet::BetweenInline(const Reading& before,
                                                              const Reading& after,
                                                              std::size_t index) const noexcept {
  if (plan_ == nullptr) return {};
  const Value value = plan_->BetweenInline(before, after, index);
  if (value.missing != Missing::kNotRead) return value;
  const Missing cause = WhyMissing(index);
  return cause == Missing::kNone ? value : Value{.missing = cause};
}

}  // namespace dwell::pmu

#endif  // DWELL_PMU_COUNTERS_READ_PATH_H_
