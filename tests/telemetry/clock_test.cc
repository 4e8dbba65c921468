#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

using Clock = FakeRun;

TEST_F(Clock, AStepBackInCalibrationIsTriedAgain) {
  host.known_rate = std::nullopt;
  host.on_sleep = [this] { host.tick_offset = -500'000; };
  const std::int64_t before_ns = host.now_ns;
  Begin();
  EXPECT_LE(host.now_ns - before_ns, 20'000'000);
  EXPECT_EQ(Records("header").at(0)["clock"],
            Json({{"source", "custom"}, {"ticks_per_second", 1e9}}));
}

TEST_F(Clock, TicksThatKeepSteppingAreGivenUp) {
  host.known_rate = std::nullopt;
  host.on_sleep = [this] { host.tick_offset = host.tick_offset == 0 ? -500'000 : 0; };
  const std::int64_t before_ns = host.now_ns;
  Begin();
  EXPECT_LE(host.now_ns - before_ns, 20'000'000);
  EXPECT_EQ(Records("header").at(0)["clock"]["source"], "monotonic");
}

TEST_F(Clock, AStepBackInAnEventMakesNoGiantDuration) {
  Begin();
  {
    Event event(profile, kRequest);
    const Cost cost(kAlloc);
    host.tick_offset -= 1'000'000'000;
    event.Lap(kRecv);
  }
  { const Event event(profile, kRequest, Now() + 1000); }
  EventStats stats = StatsOf("request");
  EXPECT_EQ(stats.count, 2U);
  EXPECT_EQ(stats.cost.max_us, 0);
  EXPECT_EQ(stats.buckets["alloc"].max_us, 0);
  EXPECT_EQ(stats.delay.count, 0U);
  EXPECT_EQ(Records("health").at(0)["clock_anomalies"], 2);
}

TEST_F(Clock, AStampFromAnotherClockIsAnAnomalyAndNoDelay) {
  for (const std::chrono::nanoseconds ticks_ahead : {972s, -972s}) {
    host.tick_offset = ticks_ahead.count();
    Begin();
    const std::int64_t steady_ns = host.MonotonicNs();
    for (const std::int64_t stamp : {steady_ns, steady_ns / 1000, host.WallNs()}) {
      const Event event(profile, kRequest, stamp);
      host.Spin(1us);
    }
    EXPECT_TRUE(Records("slow").empty());
    EXPECT_EQ(StatsOf("request").count, 3U);
    EXPECT_EQ(StatsOf("request").delay.count, 0U);
    EXPECT_EQ(TakeSnapshot().health.clock_anomalies, 3U);
  }
}

TEST_F(Clock, ALongDelayOnTheRightClockIsBelieved) {
  host.tick_offset = std::chrono::nanoseconds(972s).count();
  Begin();
  const Tick ready_at = Now();
  host.Pass(100s);
  { const Event event(profile, kRequest, ready_at); }
  EXPECT_EQ(OnlySlow()["delay_us"], 100e6);
  EXPECT_EQ(TakeSnapshot().health.clock_anomalies, 0U);
}

TEST_F(Clock, WithoutAnInvariantCounterItRunsOnTheMonotonicClockAndSaysSo) {
  options.environment.ticks = nullptr;
  options.threshold = 1ms;
  host.invariant_ticks = false;
  Begin();
  {
    const Event event(profile, kRequest);
    const Cost cost(kRecv);
    std::this_thread::sleep_for(2ms);
  }
  EXPECT_GE(OnlySlow()["buckets"]["recv"]["total_us"], 2000);
  EXPECT_EQ(Written("header").at(0)["clock"]["source"], "monotonic");
  EXPECT_THAT(readable->text(), HasSubstr("timing with CLOCK_MONOTONIC, since the CPU has no"));
}

TEST_F(Clock, AStepOfTheWallClockChangesNoDurationOrOrder) {
  Begin();
  Work(30ms);
  Poll();
  {
    const Event event(profile, kRequest);
    host.wall_offset_ns -= 3'600'000'000'000;
    host.Spin(30ms);
  }
  std::vector<Json> slow = Records("slow");
  ASSERT_EQ(slow.size(), 2U);
  EXPECT_EQ(slow[1]["cost_us"], 30000);
  EXPECT_EQ(slow[1]["begin_us"], slow[0]["begin_us"].get<double>() + 30000);
  EXPECT_EQ(slow[1]["time"], "2026-01-05T08:06:40.030000Z");
}

using RealClock = RealRun;

TEST_F(RealClock, AgreesWithTheMonotonicClockToATenthOfAPercent) {
  Begin();
  using Steady = std::chrono::steady_clock;
  // Each tick is read between two times, so a preemption only widens the bounds.
  const auto [before_first, first, after_first] = std::tuple{Steady::now(), Now(), Steady::now()};
  std::this_thread::sleep_for(100ms);
  const auto [before_last, last, after_last] = std::tuple{Steady::now(), Now(), Steady::now()};
  EXPECT_GE(ToMicroseconds(last - first), (before_last - after_first) / 1.0us * 0.999);
  EXPECT_LE(ToMicroseconds(last - first), (after_last - before_first) / 1.0us * 1.001);
}

}  // namespace
}  // namespace dwell::test
