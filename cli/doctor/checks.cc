#include "cli/doctor/checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/str_join.h"

namespace dwell::doctor {
namespace {

bool IsRefusal(const std::string& missing) {
  return missing == "paranoid" || missing == "forbidden";
}

// A security module gives the same error as a strict paranoid level, so the level tells them apart.
std::string AccessFix(const Trial& trial, const std::string& missing) {
  if (missing == "paranoid" && trial.paranoid.value_or(3) > 2) {
    return "sysctl -w kernel.perf_event_paranoid=2; at Debian's and Ubuntu's levels, CAP_PERFMON "
           "is not enough";
  }
  return "docker run --cap-add PERFMON (Docker 23.0 or later; before that, a seccomp profile that "
         "allows perf_event_open); under systemd, SystemCallFilter=perf_event_open; or allow "
         "it in the security module's policy";
}

Check CheckClock(const Trial& trial) {
  if (trial.clock != "monotonic") {
    return {"clock", Outcome::kOk,
            fmt::format("{} at {:.0f} MHz", trial.clock, trial.ticks_per_second / 1e6)};
  }
  return {"clock", Outcome::kGap, "CLOCK_MONOTONIC, because " + trial.clock_why,
          "Times are still right, but each clock read costs about twice as much.",
          "dmesg | grep -i clocksource shows the cause; in a VM, pass the counter through "
          "(qemu -cpu host,+invtsc)"};
}

Check CheckCpuTime(const Trial& trial) {
  if (trial.cpu_time) return {"cpu_time", Outcome::kOk, "records have the thread's time on a CPU"};
  return {"cpu_time", Outcome::kGap, "the thread's CPU clock cannot be read",
          "A costly event's verdict is unknown.",
          "allow clock_gettime in the sandbox (SystemCallFilter=@system-service)"};
}

Check CheckSchedstat(const Trial& trial) {
  if (trial.runqueue_time) {
    return {"schedstat", Outcome::kOk, "records tell waiting for a CPU from being blocked"};
  }
  return {"schedstat", Outcome::kGap, "/proc/thread-self/schedstat is missing or empty",
          "runqueue_us and blocked_us are null, and context switches decide between blocked and "
          "preempted.",
          "mount -t proc proc /proc, on a kernel built with CONFIG_SCHED_INFO"};
}

Check CheckCgroup(const Trial& trial) {
  if (trial.throttling) {
    return {"cgroup", Outcome::kOk, "cpu.stat is readable, so a CPU quota shows as throttled"};
  }
  return {"cgroup", Outcome::kGap, "this cgroup's cpu.stat cannot be read",
          "A stall from a CPU quota reads as preempted.",
          "mount -t cgroup2 -o ro none /sys/fs/cgroup"};
}

Check CheckWaits(const Trial& trial) {
  if (!trial.wait) {
    return {"waits", Outcome::kUnknown,
            "the observer never saw the thread asleep; /proc is missing, or the host is too busy"};
  }
  if (!trial.wait->syscall.empty()) {
    return {"waits", Outcome::kOk, "a sleeping thread was seen in " + trial.wait->syscall};
  }
  return {"waits", Outcome::kGap, "/proc/self/task/*/syscall cannot be read",
          trial.wait->wchan.empty() ? "A blocked verdict doesn't say what the thread waited in."
                                    : "A blocked verdict names a kernel function, but no caller.",
          "start the daemon as its own user (User= under systemd), with no file capabilities"};
}

Check CheckPerf(const Trial& trial) {
  const PerfAccess& perf = trial.perf;
  if (!perf.missing.empty()) {
    return {"perf", Outcome::kGap, perf.why,
            "No hardware counters and no sampled stacks. Verdicts don't need them.",
            IsRefusal(perf.missing) ? AccessFix(trial, perf.missing)
                                    : "use a kernel built with CONFIG_PERF_EVENTS"};
  }
  if (!perf.user_only) return {"perf", Outcome::kOk, "counts user space and the kernel"};
  return {"perf", Outcome::kGap, "counts user space only",
          "Hardware counters and stacks leave out time in the kernel.",
          "sysctl -w kernel.perf_event_paranoid=1; or for one service, "
          "AmbientCapabilities=CAP_PERFMON"};
}

Check CheckPmu(const Trial& trial) {
  std::vector<std::string> working;
  std::vector<std::string> absent;
  const Trial::Counter* first_absent = nullptr;
  for (const Trial::Counter& counter : trial.counters) {
    if (!counter.hardware) continue;
    (counter.missing.empty() ? working : absent).push_back(counter.name);
    if (first_absent == nullptr && !counter.missing.empty()) first_absent = &counter;
  }
  if (first_absent == nullptr) return {"pmu", Outcome::kOk, absl::StrJoin(working, ", ")};
  if (!working.empty()) {
    return {"pmu", Outcome::kGap, "counts " + absl::StrJoin(working, ", "),
            "Always null: " + absl::StrJoin(absent, ", ") + ".",
            "choose others from `dwell pmu list`, and set pmu.events"};
  }
  if (IsRefusal(first_absent->missing)) {
    return {"pmu", Outcome::kUnknown, "cannot be tried without perf"};
  }
  return {"pmu", Outcome::kGap, first_absent->why,
          "Cycles, instructions, cache and branch counts are null. Verdicts don't need them.",
          "use bare metal, or give the VM a PMU (qemu -cpu host,pmu=on)"};
}

Check CheckStacks(const Trial& trial) {
  if (trial.stack_samples > 0) {
    return {"stacks", Outcome::kOk,
            fmt::format("a spinning thread was sampled {} times", trial.stack_samples)};
  }
  if (trial.stacks_missing.empty()) {
    return {"stacks", Outcome::kUnknown, "no sample came in time; the host may be too busy"};
  }
  std::string fix = "close the gap in perf";
  if (IsRefusal(trial.stacks_missing)) fix = AccessFix(trial, trial.stacks_missing);
  if (trial.stacks_missing == "no_locked_memory") fix = "sysctl -w kernel.perf_event_mlock_kb=2048";
  if (trial.stacks_missing == "no_descriptors") fix = "ulimit -n 4096";
  return {"stacks", Outcome::kGap, "the sampler cannot start: " + trial.stacks_missing,
          "A cpu verdict names a bucket and its line, but no stack.", fix};
}

Check CheckUnwinding(const Trial& trial) {
  if (trial.unwinds)
    return {"unwinding", Outcome::kOk, "a sleeping thread's stack was whole, with names"};
  if (!trial.wait || trial.wait->syscall.empty())
    return {"unwinding", Outcome::kUnknown, "cannot be tried without waits"};
  return {"unwinding", Outcome::kGap, "a sleeping thread's stack could not be read",
          "A blocked verdict names no function.",
          "allow process_vm_readv (SystemCallFilter=process_vm_readv, or Docker 19.03 on Linux 4.8 "
          "or later)"};
}

Check CheckLocks(const Trial& trial) {
  if (trial.names_holder) return {"locks", Outcome::kOk, "the holder of a mutex was named"};
  if (!trial.unwinds) return {"locks", Outcome::kUnknown, "cannot be tried without unwinding"};
  return {"locks", Outcome::kGap, "a mutex named no owner",
          "A wait for a lock names its caller, but no holder.", "use glibc, with lock elision off"};
}

Check CheckDescriptors(const Trial& trial) {
  if (trial.names_descriptor)
    return {"descriptors", Outcome::kOk, "the socket that a thread waited on was found"};
  return {"descriptors", Outcome::kUnknown, "no wait on a descriptor was seen"};
}

Check CheckNeighbours(const Trial& trial) {
  if (trial.visibility.sees_all_processes)
    return {"neighbours", Outcome::kOk, "every process can be seen"};
  return {"neighbours", Outcome::kGap, "only some processes can be seen",
          "A wait for a CPU may name only something outside this container.",
          "docker run --pid host, or hostPID: true; under systemd, ProtectProc=default"};
}

Check CheckAttach(const Trial& trial) {
  if (!trial.visibility.reads_memory) {
    return {"attach", Outcome::kGap, "one process may not read another's memory",
            "Under dwell run, a blocked verdict has no stack and no lock's holder.",
            "sysctl -w kernel.yama.ptrace_scope=1, and allow process_vm_readv; or give dwell run "
            "CAP_SYS_PTRACE"};
  }
  if (trial.visibility.copies_descriptors)
    return {"attach", Outcome::kOk, "dwell run can look into a daemon"};
  return {"attach", Outcome::kGap, "pidfd_getfd is refused",
          "Under dwell run, a parked loop's time may be unmeasured.",
          "docker run --cap-add SYS_PTRACE; under systemd, SystemCallFilter=pidfd_getfd; on Linux "
          "5.6 or later"};
}

}  // namespace

std::vector<Check> Examine(const Trial& trial) {
  return {CheckClock(trial),  CheckCpuTime(trial),     CheckSchedstat(trial),
          CheckCgroup(trial), CheckWaits(trial),       CheckPerf(trial),
          CheckPmu(trial),    CheckStacks(trial),      CheckUnwinding(trial),
          CheckLocks(trial),  CheckDescriptors(trial), CheckNeighbours(trial),
          CheckAttach(trial)};
}

}  // namespace dwell::doctor
