// For tests that need a process of their own, or real time.

#ifndef DWELL_TESTS_SUPPORT_PROCESSES_H_
#define DWELL_TESTS_SUPPORT_PROCESSES_H_

#include <grp.h>
#include <gtest/gtest.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <functional>
#include <thread>

namespace dwell::test {

#if defined(__SANITIZE_THREAD__)
inline constexpr bool kThreadSanitizer = true;
#else
inline constexpr bool kThreadSanitizer = false;
#endif

#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
inline constexpr bool kSanitizer = true;
#else
inline constexpr bool kSanitizer = false;
#endif

inline constexpr uid_t kNobody = 65534;

// The child's exit status says whether its expectations held. An alarm ends one that hangs.
inline pid_t Fork(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(100);
  body();
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

// As a shell shows it: 128 and more for a signal.
inline int StatusOf(pid_t child) {
  int status = 0;
  if (waitpid(child, &status, 0) != child) return -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

inline void InChild(const std::function<void()>& body) { EXPECT_EQ(StatusOf(Fork(body)), 0); }

// Root hides permission faults.
inline void DropRoot() {
  if (geteuid() != 0) return;
  ASSERT_TRUE(setgroups(0, nullptr) == 0 && setgid(kNobody) == 0 && setuid(kNobody) == 0);
}

// Keeps the calling thread on the CPU that it is on. Returns whether it had others.
inline bool PinToOneCpu() {
  cpu_set_t all{};
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  return sched_getaffinity(0, sizeof all, &all) == 0 &&
         sched_setaffinity(0, sizeof one, &one) == 0 && CPU_COUNT(&all) > 1;
}

// It asks the kernel and not dwell, so that a fault in dwell cannot pass for a lack in the host.
inline bool MayUsePerf() {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_TASK_CLOCK;
  attr.sample_period = 1'000'000;
  attr.exclude_kernel = attr.exclude_hv = 1;
  const long fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
  return fd >= 0 && close(static_cast<int>(fd)) == 0;
}

// Whether the condition came true, in a time that is ample for a loaded machine.
inline bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(45);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

}  // namespace dwell::test

#endif  // DWELL_TESTS_SUPPORT_PROCESSES_H_
