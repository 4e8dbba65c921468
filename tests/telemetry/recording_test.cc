#include <random>

#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

using Recording = FakeRun;

TEST_F(Recording, DelayPlusCostAboveTheThresholdIsSlow) {
  Begin();
  Work(20ms);
  const Tick ready_at = Now();
  host.Block(15ms);
  {
    const Event event(profile, kRequest, ready_at);
    host.Spin(15ms);
  }
  Json slow = OnlySlow();
  EXPECT_EQ(slow["delay_us"], 15000);
  EXPECT_EQ(slow["cost_us"], 15000);
  EXPECT_EQ(slow["threshold_us"], 20000);
}

TEST_F(Recording, ARecordStandsAlone) {
  Begin();
  const Counter dequeued = RegisterCounter("dequeued");
  int line = 0;
  {
    Event event(ProfileManager::Get(3), kRequest);
    event.Count(dequeued, 3);
    event.Count(dequeued);
    event.Tag("queue", "first");
    event.Tag("queue", "orders");
    for (const auto time : {1ms, 30ms, 2ms}) {
      line = __LINE__ + 1;
      const Cost cost(kAlloc);
      host.Block(time);
    }
  }
  Json slow = OnlySlow();
  EXPECT_EQ(slow["v"], 1);
  EXPECT_EQ(slow["time"], "2026-01-05T09:06:40.000000Z");
  EXPECT_EQ(slow["host"], "mq1");
  EXPECT_EQ(slow["run"], "0000000000000001");
  EXPECT_EQ(slow["resource"], 3);
  EXPECT_EQ(slow["delay_us"], nullptr);
  EXPECT_EQ(slow["counts"], Json({{"dequeued", 4}}));
  EXPECT_EQ(slow["tags"], Json({{"queue", "orders"}}));
  Json alloc = slow["buckets"]["alloc"];
  EXPECT_EQ(alloc["count"], 3);
  EXPECT_EQ(alloc["total_us"], 33000);
  EXPECT_EQ(alloc["max_us"], 30000);
  EXPECT_EQ(alloc["line"], line);
}

TEST_F(Recording, EachPartGetsOnlyItsOwnTime) {
  Begin();
  {
    Event event(profile, kRequest);
    host.Spin(1ms);
    {
      const Cost outer(kAlloc);
      host.Spin(2ms);
      const Cost inner(kSend);
      host.Spin(4ms);
    }
    Work(32ms, kFlush);
    event.Lap(kRecv);
    host.Spin(16ms);
  }
  std::vector<Json> slow = Records("slow");
  ASSERT_EQ(slow.size(), 2U);
  EXPECT_EQ(slow[0]["parent"], Json({{"seq", slow[1]["seq"]}, {"event", "request"}}));
  EXPECT_EQ(slow[1]["buckets"]["recv"]["total_us"], 1000);
  EXPECT_EQ(slow[1]["buckets"]["alloc"]["total_us"], 2000);
  EXPECT_EQ(slow[1]["buckets"]["send"]["total_us"], 4000);
  EXPECT_EQ(slow[1]["nested_us"], 32000);
  EXPECT_EQ(slow[1]["other_us"], 16000);
}

TEST_F(Recording, PartsAddUpToTheCostInAnyProgram) {
  options.threshold = 0ms;
  options.log.burst = 1'000'000;
  Begin();
  std::mt19937 random(1);
  const std::function<void(Event&, int)> body = [&](Event& event, int depth) {
    for (auto steps = random() % 5; steps > 0; --steps) {
      host.Spin(std::chrono::microseconds(1 + random() % 100));
      const Bucket bucket = std::array{kRecv, kAlloc, kSend}[random() % 3];
      if (const auto choice = depth < 4 ? random() % 3 : 0; choice == 0) {
        event.Lap(bucket);
      } else if (choice == 1) {
        const Cost cost(bucket);
        body(event, depth + 1);
      } else {
        Event nested(profile, kFlush);
        body(nested, depth + 1);
      }
    }
  };
  for (int i = 0; i < 50; ++i, Poll()) {
    Event event(profile, kRequest);
    body(event, 0);
  }
  std::vector<Json> records = Records("slow");
  EXPECT_GT(records.size(), 100U);
  for (Json& slow : records) {
    std::uint64_t parts_us = SumOf({slow}, "nested_us") + SumOf({slow}, "other_us");
    for (const Json& bucket : slow["buckets"]) parts_us += SumOf({bucket}, "total_us");
    ASSERT_EQ(slow["cost_us"], parts_us) << slow;
  }
}

TEST_F(Recording, AHostCanHandInItsOwnTicks) {
  Begin();
  const Tick ready_at = Now();
  host.Pass(100ms);
  Event event(profile, kRequest, ready_at, ready_at + ToTicks(2ms));
  event.AddCost(kRecv, ToTicks(25ms));
  event.End(ready_at + ToTicks(32ms));
  Json slow = OnlySlow();
  EXPECT_EQ(slow["delay_us"], 2000);
  EXPECT_EQ(slow["buckets"]["recv"]["total_us"], 25000);
  EXPECT_EQ(slow["other_us"], 5000);
  EXPECT_EQ(slow["thread"]["cpu_us"], nullptr);
  EXPECT_EQ(slow["verdict"], "unknown");
}

TEST_F(Recording, ASpanHasStatisticsAndIsNoCost) {
  Begin();
  const Tick posted_at = Now();
  host.Pass(50ms);
  Event(profile, kRequest).EndSpan(RegisterSpan("round_trip"), posted_at);
  EXPECT_EQ(StatsOf("request").spans["round_trip"].max_us, 50000);
  EXPECT_EQ(StatsOf("request").cost.max_us, 0);
  EXPECT_TRUE(Records("slow").empty());
}

TEST_F(Recording, ACostOutsideAnEventDoesNothing) {
  Begin();
  { const Cost cost(kAlloc); }
  Work(1ms);
  EXPECT_TRUE(StatsOf("request").buckets.empty());
}

TEST_F(Recording, ACostThatOutlivesItsEventChargesNoOther) {
  Begin();
  Event first(profile, kRequest);
  std::optional<Cost> cost(std::in_place, kAlloc);
  first.End();
  {
    const Event next(profile, kFlush);
    const Cost own(kSend);
    host.Spin(1ms);
    cost.reset();
    host.Spin(1ms);
  }
  EXPECT_TRUE(StatsOf("request").buckets.empty());
  EXPECT_EQ(StatsOf("flush").buckets.size(), 1U);
  EXPECT_EQ(StatsOf("flush").buckets["send"].total_us, 2000);
}

TEST_F(Recording, AnEventTypesThresholdWinsOverAResources) {
  options.resources[1].threshold = 5ms;
  options.event_thresholds = {{"FLUSH", 50ms}, {"registered_late", 1ms}};
  Begin();
  for (const int resource : {0, 1}) {
    Work(10ms, kRequest, resource);
    Work(30ms, kFlush, resource);
  }
  Work(2ms, RegisterEvent("registered_late"));
  EXPECT_EQ(StatsOf("request", 0).slow, 0U);
  EXPECT_EQ(StatsOf("request", 1).slow, 1U);
  EXPECT_EQ(StatsOf("flush", 0).slow + StatsOf("flush", 1).slow, 0U);
  EXPECT_EQ(StatsOf("registered_late").slow, 1U);
}

TEST_F(Recording, AResourceThatIsOffLeavesTheOthersOn) {
  Begin();
  profile.SetMode(Mode::kOff);
  Work(30ms, kRequest, 0);
  Work(30ms, kRequest, 1);
  EXPECT_EQ(StatsOf("request", 0).count, 0U);
  EXPECT_EQ(OnlySlow()["resource"], 1);
  EXPECT_EQ(Written("change").at(0)["text"], "mode off on resource 0");
}

TEST_F(Recording, ProfileModeStartsAWindowAndRecordsAboveItsThreshold) {
  Begin();
  Work(1ms);
  profile.SetMode(Mode::kProfile);
  Work(200us);
  Work(300us);
  EXPECT_EQ(StatsOf("request", 0, Period::kWindow).count, 2U);
  EXPECT_EQ(StatsOf("request").count, 3U);
  std::vector<Json> events = Records("event");
  ASSERT_EQ(events.size(), 1U);
  EXPECT_EQ(events[0]["cost_us"], 300);
}

TEST_F(Recording, UsersTextStaysText) {
  Begin();
  Mark("two\nlines");
  {
    Event event(profile, kRequest);
    event.Tag("k\"", "a\nb\x1b[2J\xff");
    host.Spin(30ms);
  }
  EXPECT_EQ(OnlySlow()["tags"]["k\""], "a\nb\x1b[2J\uFFFD");
  EXPECT_EQ(Written("mark").at(0)["text"], "two\nlines");
  EXPECT_THAT(readable->text(), HasSubstr("a\\nb\\u001b[2J\uFFFD"));
}

TEST_F(Recording, BaselinesTakeUnderHalfAPercentAtAnyThreshold) {
  options.threshold = 20us;
  host.read_cost = 3us;
  Begin();
  for (int i = 0; i < 200'000; ++i) Work(19us);
  EXPECT_GT(host.usage_reads, 1000);
  EXPECT_LT(host.usage_reads * 3us, 200'000 * 19us / 200);
}

}  // namespace
}  // namespace dwell::test
