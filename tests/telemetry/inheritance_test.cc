// What dwell's threads must not keep from the thread that started them.

#include <linux/capability.h>
#include <sched.h>
#include <sys/syscall.h>

#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

class Inheritance : public RealRun {
 protected:
  static constexpr int kNotAllowed = 77;

  Inheritance() { options.limits.stop_deadline = 30s; }

  // The ids of dwell's threads, once they have all named themselves.
  std::vector<int> BeginAndFindThreads() {
    Begin();
    std::vector<int> threads;
    EXPECT_TRUE(Eventually([&] {
      threads.clear();
      for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
        if (ReadText(task.path() / "comm").starts_with("dwell-"))
          threads.push_back(std::stoi(task.path().filename()));
      }
      return threads.size() >= (options.control.socket.empty() ? 4U : 5U);
    }));
    return threads;
  }

  static cpu_set_t CpusOf(int tid) {
    cpu_set_t cpus{};
    EXPECT_EQ(sched_getaffinity(tid, sizeof cpus, &cpus), 0);
    return cpus;
  }

  static std::uint64_t CapabilitiesOf(int tid) {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, tid};
    __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3] = {};
    EXPECT_EQ(syscall(SYS_capget, &header, words), 0);
    return std::uint64_t{words[1].permitted} << 32 | words[0].permitted;
  }
};

TEST_F(Inheritance, APinnedStartersThreadsGetAllOfTheProcesssCpus) {
  const cpu_set_t all = CpusOf(0);
  if (CPU_COUNT(&all) < 2) GTEST_SKIP() << "this process has one CPU";
  InChild([&] {
    PinToOneCpu();
    for (const int tid : BeginAndFindThreads()) {
      const cpu_set_t cpus = CpusOf(tid);
      EXPECT_TRUE(CPU_EQUAL(&cpus, &all));
    }
    const cpu_set_t own = CpusOf(0);
    EXPECT_EQ(CPU_COUNT(&own), 1);
  });
}

TEST_F(Inheritance, ARealTimeLoopsStallIsSeenFromAnotherCpu) {
  const int status = StatusOf(Fork([&] {
    const sched_param lowest{1};
    if (!PinToOneCpu() || sched_setscheduler(0, SCHED_FIFO, &lowest) != 0) _exit(kNotAllowed);
    for (const int tid : BeginAndFindThreads()) {
      const cpu_set_t cpus = CpusOf(tid);
      EXPECT_FALSE(CPU_ISSET(sched_getcpu(), &cpus));
      EXPECT_EQ(sched_getscheduler(tid), SCHED_OTHER);
    }
    if (HasFailure()) return;
    SpinUntilStuck();
    EXPECT_EQ(sched_getscheduler(0), SCHED_FIFO);
    EXPECT_FALSE(Records("stuck").empty());
  }));
  if (status == kNotAllowed) GTEST_SKIP() << "this needs two CPUs and the right to go real-time";
  EXPECT_EQ(status, 0);
}

TEST_F(Inheritance, CapabilitiesThatTheHostDropsAreDroppedOnEveryThread) {
  options.control.socket = folder / "dwell.sock";
  const int status = StatusOf(Fork([&] {
    if (CapabilitiesOf(0) == 0 && unshare(CLONE_NEWUSER) != 0) _exit(kNotAllowed);
    const std::vector<int> threads = BeginAndFindThreads();
    for (const int tid : threads) EXPECT_NE(CapabilitiesOf(tid), 0U);

    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    const __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
    ASSERT_EQ(syscall(SYS_capset, &header, none), 0);
    for (const int tid : threads)
      EXPECT_TRUE(Eventually([tid] { return CapabilitiesOf(tid) == 0; }));
    HandIn(30ms);
    EXPECT_EQ(OnlySlow()["event"], "request");
  }));
  if (status == kNotAllowed) GTEST_SKIP() << "this user has no capability, and can get none";
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace dwell::test
