#include "dwell/pmu/counters.h"
#include "pmu/counters/attributes.h"
#include "pmu/counters/read_path.h"
#include "pmu/counters/user_read.h"

namespace dwell::pmu {
namespace {

#if defined(__aarch64__)
constexpr std::uint64_t kAskForUserReads = 2;  // In config1.
#else
constexpr std::uint64_t kAskForUserReads = 0;
#endif

}  // namespace

void CounterSet::Open(const CounterPlan& plan) noexcept { OpenGroups(plan, Target::kCaller, 0); }

void CounterSet::OpenForExec(const CounterPlan& plan, int pid) noexcept {
  OpenGroups(plan, Target::kExec, pid);
}

void CounterSet::OpenForThread(const CounterPlan& plan, int tid) noexcept {
  OpenGroups(plan, Target::kThread, tid);
}

void CounterSet::OpenGroups(const CounterPlan& plan, Target target, int tid) noexcept {
  Close();
  plan_ = &plan;
  real_kernel_ = &plan.kernel() == &Kernel::Real();
  thread_ = pthread_self();
  fork_count_ = ForkCount();
  for (std::size_t group = 0; group < plan.groups().size(); ++group) {
    const int result = OpenGroup(group, target, tid);
    if (result < 0) CloseGroup(group, MissingFromErrno(-result));
  }
}

int CounterSet::OpenGroup(std::size_t group, Target target, int tid) noexcept {
  Kernel& kernel = plan_->kernel();
  int leader = -1;
  for (const std::size_t member : plan_->groups()[group]) {
    const CounterPlan::Counter& counter = plan_->counters()[member];
    const bool mapped = plan_->user_reads() && target == Target::kCaller &&
                        counter.pmu != PERF_TYPE_SOFTWARE && !counter.follows_slots;
    perf_event_attr attr = CountingAttributes(counter, leader < 0);
    attr.inherit = target == Target::kExec;
    attr.enable_on_exec = target == Target::kExec && leader < 0;
    if (mapped) attr.config1 |= kAskForUserReads;
    const int fd = kernel.Open(attr, tid, leader);
    if (fd < 0) return fd;
    // Mapped before it is enabled, or its first reads come out 2^32 low.
    handles_[member] = {
        .fd = fd, .id = kernel.Id(fd).value_or(0), .page = mapped ? kernel.Map(fd) : nullptr};
    if (leader < 0) leader = fd;
  }
  return target == Target::kExec ? 0 : kernel.Enable(leader);
}

void CounterSet::Close() noexcept {
  if (plan_ == nullptr) return;
  for (std::size_t group = 0; group < plan_->groups().size(); ++group) {
    CloseGroup(group, Missing::kNotRead);
  }
  plan_ = nullptr;
}

void CounterSet::CloseGroup(std::size_t group, Missing missing) noexcept {
  Kernel& kernel = plan_->kernel();
  for (const std::size_t member : plan_->groups()[group]) {
    Handle& handle = handles_[member];
    if (handle.page != nullptr && fork_count_ == ForkCount()) kernel.Unmap(handle.page);
    if (handle.fd >= 0 && kernel.Id(handle.fd).value_or(0) == handle.id) kernel.Close(handle.fd);
    handle = {.missing = missing};
  }
}

Missing CounterSet::WhyMissing(std::size_t index) const noexcept {
  if (plan_ == nullptr) return Missing::kNotRead;
  const CounterPlan::Entry& entry = plan_->entries()[index];
  for (const std::size_t member : entry.counters) {
    if (handles_[member].missing != Missing::kNone) return handles_[member].missing;
  }
  return entry.missing;
}

void CounterSet::DropLostGroups() noexcept {
  for (std::size_t group = 0; plan_ != nullptr && group < plan_->groups().size(); ++group) {
    const Handle& leader = handles_[plan_->groups()[group][0]];
    if (leader.fd >= 0 && plan_->kernel().Id(leader.fd) != leader.id) {
      CloseGroup(group, Missing::kNotRead);
    }
  }
}

void CounterSet::Read(Reading& reading) const noexcept { ReadInline(reading); }

bool CounterSet::ReadPages(std::size_t group, Reading& reading) const noexcept {
  Reading::Times* times = &reading.times[group];
  for (const std::size_t member : plan_->groups()[group]) {
    const perf_event_mmap_page* page = handles_[member].page;
    if (page == nullptr || pthread_equal(thread_, pthread_self()) == 0 ||
        !ReadFromPage(plan_->kernel(), *page, reading.counts[member], times)) {
      return false;
    }
    times = nullptr;
  }
  return true;
}

Value CounterPlan::Between(const Reading& before, const Reading& after,
                           std::size_t index) const noexcept {
  return BetweenInline(before, after, index);
}

Value CounterSet::Between(const Reading& before, const Reading& after,
                          std::size_t index) const noexcept {
  return BetweenInline(before, after, index);
}

}  // namespace dwell::pmu
