// A service whose seccomp filter kills it on any call that is not listed.

#include "tests/support/run_fixture.h"
#include "tests/telemetry/seccomp_filter.h"

namespace dwell::test {
namespace {

// Debian's redis-server.service allows @system-service, less @privileged and @resources. Each of
// these is in that set; perf_event_open, capset and the calls that set scheduling are not.
std::vector<unsigned> CallsOfTheRedisUnit() {
  // clang-format off
  return {
      SYS_accept4, SYS_bind, SYS_brk, SYS_capget, SYS_clock_getres, SYS_clock_gettime,
      SYS_clock_nanosleep, SYS_clone, SYS_clone3, SYS_close, SYS_close_range, SYS_connect, SYS_dup,
      SYS_dup3, SYS_exit, SYS_exit_group, SYS_faccessat, SYS_fchmod, SYS_fcntl, SYS_flock,
      SYS_fstat, SYS_futex, SYS_getcwd, SYS_getdents64, SYS_getegid, SYS_geteuid, SYS_getgid,
      SYS_getpid, SYS_getppid, SYS_getrandom, SYS_getrusage, SYS_getsockopt, SYS_gettid,
      SYS_gettimeofday, SYS_getuid, SYS_ioctl, SYS_listen, SYS_lseek, SYS_madvise, SYS_mmap,
      SYS_mprotect, SYS_mremap, SYS_munmap, SYS_nanosleep, SYS_newfstatat, SYS_openat, SYS_pipe2,
      SYS_ppoll, SYS_prctl, SYS_pread64, SYS_prlimit64, SYS_process_vm_readv, SYS_read,
      SYS_readlinkat, SYS_recvfrom, SYS_renameat, SYS_rseq, SYS_rt_sigaction, SYS_rt_sigprocmask,
      SYS_rt_sigreturn, SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler,
      SYS_sched_yield, SYS_sendto, SYS_set_robust_list, SYS_shutdown, SYS_sigaltstack, SYS_socket,
      SYS_statx, SYS_sysinfo, SYS_tgkill, SYS_uname, SYS_unlinkat, SYS_wait4, SYS_write, SYS_writev,
#if defined(__x86_64__)
      SYS_access, SYS_getrlimit, SYS_lstat, SYS_open, SYS_poll, SYS_readlink, SYS_rename, SYS_stat,
      SYS_unlink,
#endif
  };
  // clang-format on
}

class HardenedUnit : public RealRun {
 protected:
  HardenedUnit() {
    LogToFile();
    options.limits.stop_deadline = 30s;
  }
  void SetUp() override {
    if (!HasSeccompFilters()) GTEST_SKIP() << "this kernel has no seccomp filters";
  }
};

TEST_F(HardenedUnit, AHostWithDefaultSettingsLivesAndIsToldWhatIsMissing) {
  InChild([&] {
    AllowOnly(CallsOfTheRedisUnit());
    Begin();
    SpinUntilStuck();
    Json slow = OnlySlow();
    EXPECT_EQ(slow["stacks_missing"], "forbidden");
    EXPECT_TRUE(slow["thread"]["cpu_us"].is_number()) << slow;
    EXPECT_THAT(readable->text(), HasSubstr("a seccomp filter refuses perf_event_open"));
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG | __WALL), -1) << "no child is left";
  });
}

TEST_F(HardenedUnit, APinnedHostLivesToo) {
  InChild([&] {
    const bool had_more_cpus = PinToOneCpu();
    AllowOnly(CallsOfTheRedisUnit());
    Begin();
    HandIn(30ms);
    EXPECT_EQ(OnlySlow()["event"], "request");
    EXPECT_EQ(Said("sched_setaffinity"), had_more_cpus);
  });
}

TEST_F(HardenedUnit, AFilterThatAllowsPerfKeepsCountersAndStacks) {
  if (!MayUsePerf()) GTEST_SKIP() << "this host refuses perf_event_open";
  options.pmu.events = {"alignment-faults"};  // No other source has it, and it needs no PMU.
  InChild([&] {
    std::vector<unsigned> calls = CallsOfTheRedisUnit();
    calls.push_back(SYS_perf_event_open);
    AllowOnly(calls);
    Begin();
    SpinUntilStuck();
    Json slow = OnlySlow();
    EXPECT_TRUE(slow["pmu"]["alignment-faults"].is_number()) << slow;
    EXPECT_FALSE(slow["stacks"]["samples"].empty()) << slow;
    EXPECT_FALSE(Said("perf_event_open"));
  });
}

}  // namespace
}  // namespace dwell::test
