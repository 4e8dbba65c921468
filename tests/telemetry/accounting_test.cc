#include "telemetry/diagnose/accounting.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace dwell::internal {
namespace {

// A tick is a microsecond.
constexpr TickRate kMicrosecondTicks{1e6};

Reading ReadingAt(Tick at_us, std::uint64_t cpu_us, std::optional<std::uint64_t> runqueue_us = 0) {
  Reading reading{.at = at_us, .usage = {}, .state = 'S'};
  reading.usage.Set(Usage::kCpuNs, cpu_us * 1000);
  if (runqueue_us) reading.usage.Set(Usage::kRunqueueNs, *runqueue_us * 1000);
  return reading;
}

Accounting AccountFor(const std::vector<Reading>& readings, Tick from_us, Tick to_us) {
  return Account(readings, from_us, to_us, kMicrosecondTicks);
}

TEST(Accounting, ReadingsAtBothEndsGiveExactParts) {
  const Accounting time =
      AccountFor({ReadingAt(1000, 50, 7), ReadingAt(11'000, 2050, 3007)}, 1000, 11'000);
  EXPECT_EQ(time.window_us, 10'000);
  EXPECT_DOUBLE_EQ(time.cpu.value().us, 2000);
  EXPECT_DOUBLE_EQ(time.cpu.value().at_least_us, 2000);
  EXPECT_DOUBLE_EQ(time.runqueue.value().us, 3000);
  EXPECT_DOUBLE_EQ(time.blocked.value().us, 5000);
  EXPECT_DOUBLE_EQ(time.off_cpu.value().us, 8000);
}

TEST(Accounting, NothingIsKnownWithoutTwoReadingsThatReachIntoTheStretch) {
  EXPECT_FALSE(AccountFor({}, 1000, 2000).cpu);
  EXPECT_FALSE(AccountFor({ReadingAt(1500, 0)}, 1000, 2000).cpu);
  EXPECT_FALSE(AccountFor({ReadingAt(100, 0), ReadingAt(900, 5)}, 1000, 2000).cpu);
  EXPECT_FALSE(AccountFor({ReadingAt(2100, 0), ReadingAt(2900, 5)}, 1000, 2000).cpu);
}

TEST(Accounting, AFloorHoldsHoweverTheTimeOutsideWasSpent) {
  const Accounting time = AccountFor({ReadingAt(1000, 0), ReadingAt(11'000, 9000)}, 7000, 11'000);
  EXPECT_DOUBLE_EQ(time.cpu.value().at_least_us, 3000);
  EXPECT_DOUBLE_EQ(time.blocked.value().at_least_us, 0);
}

TEST(Accounting, TimeOutsideIsTakenToBeLikeTheTimeBefore) {
  // Half busy, and then asleep from 15 ms on.
  const Accounting time = AccountFor(
      {ReadingAt(1000, 0), ReadingAt(11'000, 5000), ReadingAt(21'000, 7000)}, 15'000, 21'000);
  EXPECT_NEAR(time.cpu.value().us, 0, 1);
  EXPECT_NEAR(time.blocked.value().us, 6000, 1);
}

TEST(Accounting, ASleepIsASwitchHoweverOftenTheThreadUsuallySleeps) {
  std::vector<Reading> readings = {ReadingAt(1000, 0), ReadingAt(11'000, 0), ReadingAt(81'000, 0)};
  readings[0].usage.Set(Usage::kVoluntarySwitches, 0);
  readings[1].usage.Set(Usage::kVoluntarySwitches, 40);
  readings[2].usage.Set(Usage::kVoluntarySwitches, 60);
  EXPECT_EQ(AccountFor(readings, 21'000, 81'000).used[Usage::kVoluntarySwitches], 1U);
}

TEST(Accounting, AWaitForACpuThatIsAddedLateGoesToTheGapsItCovered) {
  const Accounting time = AccountFor(
      {ReadingAt(1000, 0, 0), ReadingAt(9000, 0, 0), ReadingAt(11'000, 0, 10'000)}, 1000, 11'000);
  EXPECT_DOUBLE_EQ(time.runqueue.value().us, 10'000);
  EXPECT_DOUBLE_EQ(time.blocked.value().us, 0);
}

TEST(Accounting, WithoutSchedstatOnlyOnAndOffTheCpuAreKnown) {
  const Accounting time = AccountFor(
      {ReadingAt(1000, 0, std::nullopt), ReadingAt(11'000, 4000, std::nullopt)}, 1000, 11'000);
  EXPECT_DOUBLE_EQ(time.off_cpu.value().us, 6000);
  EXPECT_FALSE(time.runqueue || time.blocked);
}

TEST(Accounting, TimeThatPassedWithoutASleepOrWhileStoppedIsSetApart) {
  std::vector readings = {ReadingAt(1000, 0), ReadingAt(11'000, 1000)};
  for (Reading& reading : readings) {
    reading.state = 'R';
    reading.usage.Set(Usage::kVoluntarySwitches, 4);
  }
  EXPECT_DOUBLE_EQ(AccountFor(readings, 1000, 11'000).sleepless_us, 9000);
  readings[1].usage.Set(Usage::kVoluntarySwitches, 5);
  EXPECT_DOUBLE_EQ(AccountFor(readings, 1000, 11'000).sleepless_us, 0);
  readings[1].state = 'T';
  EXPECT_DOUBLE_EQ(AccountFor(readings, 1000, 11'000).stopped_us, 9000);
}

TEST(Accounting, ACounterThatStepsBackMakesNoGiantPart) {
  const Accounting time = AccountFor({ReadingAt(1000, 900), ReadingAt(2000, 100)}, 1000, 2000);
  EXPECT_LE(time.cpu.value_or(Accounting::Part{}).us, 1000);
}

TEST(Accounting, PartsAddUpAndFloorsAreTrueForAnyThread) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    // A thread that is on a CPU, waiting for one or blocked in each millisecond.
    const Tick from_us = (2 + random() % 20) * 1000;
    const Tick to_us = from_us + (1 + random() % 20) * 1000;
    std::uint64_t total_us[3] = {};
    double within_us[3] = {};
    std::vector<Reading> readings;
    for (Tick at_us = 1000, part = 0; at_us <= 50'000; at_us += 1000) {
      if (at_us == 1000 || at_us == 50'000 || random() % 6 == 0)
        readings.push_back(ReadingAt(at_us, total_us[0], total_us[1]));
      if (random() % 4 == 0) part = random() % 3;
      total_us[part] += 1000;
      if (at_us >= from_us && at_us < to_us) within_us[part] += 1000;
    }
    const Accounting time = AccountFor(readings, from_us, to_us);
    const Accounting::Part parts[] = {time.cpu.value(), time.runqueue.value(),
                                      time.blocked.value()};
    ASSERT_NEAR(parts[0].us + parts[1].us + parts[2].us, static_cast<double>(to_us - from_us),
                0.01);
    for (int i = 0; i < 3; ++i) {
      ASSERT_LE(parts[i].at_least_us, within_us[i] + 0.01) << round;
      ASSERT_LE(parts[i].at_least_us, parts[i].us + 0.01) << round;
    }
  }
}

}  // namespace
}  // namespace dwell::internal
