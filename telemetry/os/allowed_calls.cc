#include "telemetry/os/allowed_calls.h"

#include <fmt/format.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "telemetry/os/descriptors.h"

namespace dwell::internal {
namespace {

struct CallInfo {
  long number;
  std::string_view name;
  std::string_view cost;
};

// In the order of DoubtfulCall.
constexpr CallInfo kCalls[AllowedCalls::kCount] = {
    {SYS_perf_event_open, "perf_event_open", "no hardware counters or sampled stacks"},
    {SYS_sched_setaffinity, "sched_setaffinity",
     "dwell's threads stay on the CPUs of the thread that started them"},
    {SYS_sched_setscheduler, "sched_setscheduler",
     "dwell's threads keep the priority of the thread that started them"},
    {SYS_capset, "capset", "dwell's threads keep the capabilities that they began with"},
    {kCloseRangeCall, "close_range", "the observer's descriptors count against the daemon's"},
    {SYS_process_vm_readv, "process_vm_readv",
     "no stacks of sleeping threads, lock holders or source lines in shared libraries"},
    {kPidfdOpenCall, "pidfd_open", "the daemon's descriptors are out of reach"},
    {kPidfdGetfdCall, "pidfd_getfd",
     "a parked loop's time is unmeasured, unless it owes an answer"},
};

// Shared with the child, so that the parent learns how far it got.
struct Trial {
  std::atomic<std::size_t> next;
  std::atomic<unsigned> allowed;  // A bit for each call.
};

// The arguments are such that the kernel does nothing, and answers neither EPERM nor ENOSYS. So
// those come from the filter.
bool Survives(DoubtfulCall call) {
  const long number = kCalls[static_cast<std::size_t>(call)].number;
  const long first =
      call == DoubtfulCall::kCloseRange ? 1 : 0;  // A range that ends before it begins.
  return syscall(number, first, 0L, 0L, 0L, 0L, 0L) >= 0 || (errno != EPERM && errno != ENOSYS);
}

[[noreturn]] void TryInChild(std::bitset<AllowedCalls::kCount> wanted, Trial& progress) {
  syscall(SYS_prctl, PR_SET_DUMPABLE, 0, 0, 0, 0);
  for (; progress.next < AllowedCalls::kCount; ++progress.next) {
    const std::size_t index = progress.next;
    if (wanted[index] && Survives(static_cast<DoubtfulCall>(index)))
      progress.allowed |= 1U << index;
  }
  for (;;) syscall(SYS_exit_group, 0);
}

// The child sends no signal as it ends, so the host's own wait never sees it. It starts with every
// signal blocked, so none of the host's handlers runs in it, not even one for SIGSYS.
bool RunChild(std::bitset<AllowedCalls::kCount> wanted, Trial& progress) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
  if (child == 0) TryInChild(wanted, progress);
  if (child > 0) syscall(SYS_wait4, child, nullptr, __WCLONE, nullptr);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return child > 0;
}

}  // namespace

AllowedCalls AllowedCalls::Try(const std::vector<DoubtfulCall>& wanted) {
  AllowedCalls calls;
  for (const DoubtfulCall call : wanted) calls.wanted_.set(static_cast<std::size_t>(call));
  if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) <= 0) {
    calls.allowed_ = calls.wanted_;
    return calls;
  }
  void* page =
      mmap(nullptr, sizeof(Trial), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return calls;
  auto& progress = *static_cast<Trial*>(page);
  // A child that is killed leaves `next` at the call that killed it.
  while (progress.next < kCount && RunChild(calls.wanted_, progress)) ++progress.next;
  calls.allowed_ = progress.allowed.load();
  munmap(page, sizeof(Trial));
  return calls;
}

std::string AllowedCalls::Notice() const {
  std::vector<std::string> refused;
  for (std::size_t i = 0; i < kCount; ++i) {
    if (wanted_[i] && !allowed_[i])
      refused.push_back(fmt::format("{} (so {})", kCalls[i].name, kCalls[i].cost));
  }
  if (refused.empty()) return "";
  return fmt::format(
      "a seccomp filter refuses {}; to change that, add {} to the unit's SystemCallFilter or the "
      "container's profile",
      fmt::join(refused, " and "), refused.size() == 1 ? "it" : "them");
}

}  // namespace dwell::internal
