// Every cause of a slow event in its own place, and the time that is lost between events.

#include <fmt/core.h>

#include "telemetry/diagnose/causes.h"
#include "telemetry/diagnose/hold.h"
#include "telemetry/gather/thread_wait.h"
#include "tests/support/processes.h"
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

TEST(Holds, OnlyAWaitForACpuAtTheEndOfAGapKeptAnEventWaiting) {
  const auto held_us = [](Tick runnable_from_us, Tick runnable_to_us) {
    std::vector<internal::Reading> readings;
    for (Tick at_us = 10'000; at_us <= 210'000; at_us += 10'000) {
      internal::Reading& reading = readings.emplace_back();
      reading.at = at_us;
      reading.state = at_us > runnable_from_us && at_us < runnable_to_us ? 'R' : 'S';
      const bool has_run = at_us > runnable_to_us;
      reading.usage.Set(Usage::kCpuNs, has_run ? 1000 : 0);
      reading.usage.Set(Usage::kRunqueueNs,
                        has_run ? (runnable_to_us - runnable_from_us) * 1000 : 0);
    }
    return static_cast<double>(
        internal::HoldAtEndOf({15'000, 205'000}, readings, internal::TickRate{1e6}).runnable_ticks);
  };
  EXPECT_NEAR(held_us(125'000, 205'000), 80'000, 10'000);
  EXPECT_EQ(held_us(25'000, 105'000), 0);
}

using HeldUp = RealRun;

TEST_F(HeldUp, AHostThatGivesNoReadyAtGetsARecordOfAFreezeBetweenItsEvents) {
  if (kThreadSanitizer) GTEST_SKIP() << "TSan allows no thread in the child of a fork";
  const pid_t child = Fork([&] {
    options.threshold = 250ms;
    Begin();
    for (int i = 0; i < 20; ++i) {
      Event(profile, kRequest).End();
      i == 10 ? void(raise(SIGSTOP)) : std::this_thread::sleep_for(20ms);
    }
    Json slow = OnlySlow();
    EXPECT_EQ(slow["verdict"], "paused");
    EXPECT_GT(slow["delay_us"], 400'000);
  });
  waitpid(child, nullptr, WUNTRACED);
  std::this_thread::sleep_for(700ms);
  kill(child, SIGCONT);
  EXPECT_EQ(StatusOf(child), 0);
}

TEST(Causes, OnlyAWaitForStorageIsADiskWait) {
  using internal::ThreadWait;
  EXPECT_STREQ((ThreadWait{.state = 'D', .wchan = "io_schedule"}).StateName(), "disk_wait");
  EXPECT_STREQ((ThreadWait{.state = 'D', .wchan = "kernel_clone"}).StateName(), "uninterruptible");
}

}  // namespace
}  // namespace dwell::test
