// Every cause of a slow event in its own place, and the time that is lost between events.

#include <fmt/core.h>

#include "telemetry/diagnose/causes.h"
#include "telemetry/gather/thread_wait.h"
#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

using testing::ElementsAre;

class RankedCauses : public FakeRun {
 protected:
  void SetUp() override {
    options.threshold = 20ms;
    Begin();
    Work(1us);
    Poll();
  }

  // As the scanner would, it looks every 2 ms.
  void Spend(void (FakeHost::*how)(FakeHost::Duration), std::chrono::milliseconds time) {
    for (; time > 0ms; time -= 2ms, Poll()) (host.*how)(2ms);
  }

  // Each is its verdict, its place, and its time to the nearest 10 ms.
  std::vector<std::string> Causes() {
    Poll();
    std::vector<std::string> causes;
    for (Json slow = OnlySlow(); const Json& cause : slow["causes"]) {
      causes.push_back(fmt::format("{} {} {:.0f}0", cause.value("verdict", ""),
                                   cause["place"].is_null() ? "?" : cause.value("place", ""),
                                   cause.value("took_us", 0.0) / 1e4));
    }
    return causes;
  }
};

TEST_F(RankedCauses, EachCauseHasItsOwnTimeAndPlace) {
  {
    const Event event(profile, kRequest);
    Spend(&FakeHost::Spin, 40ms);
    const Cost cost(kSend);
    Spend(&FakeHost::Block, 60ms);
  }
  EXPECT_THAT(Causes(), ElementsAre("blocked send 60", "cpu (other) 40"));
}

TEST_F(RankedCauses, WorkThatWasSlowAloneLeadsTheWaitForACpuThatStretchedIt) {
  {
    const Event event(profile, kRequest);
    Spend(&FakeHost::Spin, 30ms);
    Spend(&FakeHost::WaitForCpu, 90ms);
  }
  EXPECT_THAT(Causes(), ElementsAre("cpu (other) 30", "preempted (other) 90"));
}

TEST_F(RankedCauses, WorkThatWasNotSlowAloneDoesNot) {
  {
    const Event event(profile, kRequest);
    Spend(&FakeHost::Spin, 10ms);
    Spend(&FakeHost::WaitForCpu, 40ms);
  }
  EXPECT_THAT(Causes(), ElementsAre("preempted (other) 40", "cpu (other) 10"));
}

TEST_F(RankedCauses, AStallInNestedEventsIsChargedToTheInnermostAlone) {
  {
    const Event outer(profile, kFlush);
    const Event middle(profile, kFlush);
    const Event inner(profile, kRequest);
    host.Spin(50ms);
  }
  EXPECT_EQ(OnlySlow()["event"], "request");
}

TEST_F(RankedCauses, AHandedInEventIsNotJudgedByAnIdleThread) {
  Spend(&FakeHost::Block, 100ms);
  HandIn(80ms);
  Json slow = OnlySlow();
  EXPECT_EQ(slow["verdict"], "unknown");
  EXPECT_EQ(slow["thread_missing"], "handed_in");
}

TEST_F(RankedCauses, AWaitForACpuBeforeAnEventWithNoReadyAtIsItsDelay) {
  Spend(&FakeHost::Block, 50ms);
  host.WaitForCpu(80ms);
  Work(1us);
  Poll();
  Work(1us);
  EXPECT_THAT(Causes(), ElementsAre("preempted (delay) 80"));
}

TEST_F(RankedCauses, AnEventThatWasStuckAndEndedSaysSo) {
  {
    const Event event(profile, kRequest);
    Spend(&FakeHost::Block, 100ms);
  }
  EXPECT_EQ(Records("stuck_end").at(0)["how"], "ended");
}

TEST_F(RankedCauses, ANegativeCountMakesNoPrometheusCounterFall) {
  for (const int amount : {5, -3}) Event(profile, kRequest).Count(RegisterCounter("depth"), amount);
  const std::string labels = R"({resource="0",event="request",counter="depth"} )";
  EXPECT_THAT(PrometheusText(),
              testing::AllOf(HasSubstr("dwell_counted_total" + labels + "5\n"),
                             HasSubstr("dwell_subtracted_total" + labels + "3\n")));
}

using internal::Accounting;
using internal::Cause;
using internal::Usage;

// Of an event of 100 ms.
Cause LargestCause(Accounting time, double cpu_us, const internal::Interference& around = {},
                   double forking_us = 0) {
  time.cpu = {cpu_us, cpu_us};
  time.runqueue = time.runqueue.value_or(Accounting::Part{});
  time.off_cpu = {100'000 - cpu_us};
  return std::ranges::max(CausesOf(time, around, 100'000, forking_us), {}, &Cause::us);
}

TEST(Causes, AFewFaultsThatAddMuchMemoryAreHuge) {
  Accounting time{.kernel_us = 100'000};
  time.used.Set(Usage::kMinorFaults, 200);
  EXPECT_EQ(LargestCause(time, 100'000).verdict, format::Verdict::kCpu);
  time.used.Set(Usage::kResidentKib, std::uint64_t{200} * 2048);
  EXPECT_EQ(LargestCause(time, 100'000).detail, Cause::Detail::kHugePages);
}

TEST(Causes, AForkIsNotItsFaults) {
  Accounting time{.kernel_us = 100'000};
  time.used.Set(Usage::kMinorFaults, 5000);
  EXPECT_EQ(LargestCause(time, 100'000, {}, 95'000).verdict, format::Verdict::kCpu);
}

TEST(Causes, FaultsFromDiskCountOnABusyHost) {
  Accounting time{.runqueue = Accounting::Part{40'000}};
  time.used.Set(Usage::kMajorFaults, 90);
  time.used.Set(Usage::kVoluntarySwitches, 90);
  EXPECT_EQ(LargestCause(time, 5000).detail, Cause::Detail::kFromDisk);
}

TEST(Causes, StealTimeIsNotWorkAndInterruptsAreNoPause) {
  EXPECT_EQ(LargestCause({}, 100'000, {.stolen_us = 80'000}).detail, Cause::Detail::kSteal);
  EXPECT_EQ(LargestCause({.sleepless_us = 90'000}, 10'000, {.interrupt_us = 90'000}).detail,
            Cause::Detail::kInterrupts);
}

TEST(Causes, OnlyAWaitForStorageIsADiskWait) {
  using internal::ThreadWait;
  EXPECT_STREQ((ThreadWait{.state = 'D', .wchan = "io_schedule"}).StateName(), "disk_wait");
  EXPECT_STREQ((ThreadWait{.state = 'D', .wchan = "kernel_clone"}).StateName(), "uninterruptible");
}

}  // namespace
}  // namespace dwell::test
