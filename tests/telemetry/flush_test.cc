#include <csignal>
#include <latch>

#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

using testing::SizeIs;
using Flushing = RealRun;

TEST_F(Flushing, WhatHasEndedIsInTheLogWhenItReturns) {
  EXPECT_FALSE(Flush());
  options.limits.stop_deadline = 30s;
  options.log.burst = options.log.per_second = 1;
  options.flow_thresholds["publish"] = 0ms;
  Begin();
  for (std::size_t round = 1; round <= 20; ++round) {
    HandIn(30ms);
    Flow(RegisterFlow("publish")).End();
    Mark("round");
    ASSERT_TRUE(Flush());
    for (const char* kind : {"slow", "mark", "summary", "flow_summary"})
      ASSERT_THAT(Written(kind), SizeIs(round)) << kind;
    EXPECT_EQ(Written("slow_flow").size() + SumOf(Written("flow_loss"), "suppressed"), round);
  }
}

TEST_F(Flushing, KeepsItsDeadlineWhileTheLogBlocks) {
  options.limits.stop_deadline = 50ms;
  std::latch released(1);
  sink->before_write = [&released] { released.wait(); };
  Begin();
  EXPECT_FALSE(Flush());
  released.count_down();
  EXPECT_TRUE(Eventually([] { return Flush(); }));
  Stop();
}

TEST_F(Flushing, ACrashHandlersLastMarkGetsPastTheRateLimitAndIntoTheLog) {
  if (kThreadSanitizer) GTEST_SKIP() << "TSan allows no threads in the child of a fork";
  LogToFile();
  const pid_t child = Fork([this] {
    Begin();
    std::signal(SIGUSR1, [](int /*number*/) { _exit(FlushFromSignal("last words", 60s) ? 7 : 1); });
    for (int i = 0; i < 400; ++i) Mark("noise");
    HandIn(30ms);
    std::raise(SIGUSR1);
  });
  EXPECT_EQ(StatusOf(child), 7);
  EXPECT_EQ(Written("mark").back()["text"], "last words");
  EXPECT_THAT(Written("slow"), SizeIs(1));
}

using FlushingWithoutThreads = FakeRun;

TEST_F(FlushingWithoutThreads, DoesTheWorkItself) {
  Begin();
  Work(30ms);
  EXPECT_FALSE(FlushFromSignal(""));
  EXPECT_TRUE(Flush());
  EXPECT_THAT(Written("slow"), SizeIs(1));
  EXPECT_THAT(Written("mark"), SizeIs(0));
}

}  // namespace
}  // namespace dwell::test
