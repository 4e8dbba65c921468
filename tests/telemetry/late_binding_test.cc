// What an event learns after it has begun: its type, its tags and its keys. Also the hook.

#include <future>
#include <random>

#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

const KeyType kTopic = RegisterKey("topic");

using LateBinding = FakeRun;

TEST_F(LateBinding, AllThatWasRecordedMovesToTheNewType) {
  Begin();
  for (int i = 0; i < 100; ++i) {
    const Tick arrived = Now();
    host.Pass(3us);
    Event event(profile, kRequest);
    host.Spin(1us);
    event.Lap(kRecv);
    event.SetType(kFlush);
    event.SetReadyAt(arrived);
    host.Spin(1us);
  }
  EXPECT_EQ(StatsOf("request").count, 0U);
  EventStats stats = StatsOf("flush");
  EXPECT_EQ(stats.count, 100U);
  EXPECT_EQ(stats.buckets["recv"].total_us, 100);
  EXPECT_EQ(stats.delay.total_us, 300);
}

TEST_F(LateBinding, ASocketsTimestampGivesTheDelay) {
  Begin();
  const std::chrono::nanoseconds arrived(host.WallNs());
  host.Pass(25ms);
  {
    Event event(profile, kRequest);
    event.SetReadyAt(TickFromRealtime(arrived));
  }
  EXPECT_EQ(TickFromRealtime(timespec{}), kNoTick);
  EXPECT_EQ(OnlySlow()["delay_us"], 25'000);
}

TEST_F(LateBinding, TagsCountsLabelsAndNamesReachTheRecord) {
  Begin();
  profile.SetName("orders");
  Tag("nobody", "is open");
  {
    const Event event(profile, kRequest);
    Tag("offset", -7);
    Tag("id", UINT64_MAX);
    Count(RegisterCounter("messages"), 3);
    Key(kTopic, "a/b");
    for (const int id : {1, 2, 3}) {
      const Cost cost(kSend, id);
      host.Spin(id == 2 ? 30ms : 1ms);
    }
  }
  const Json record = OnlySlow();
  profile.SetName("");
  EXPECT_EQ(record["tags"],
            Json({{"offset", "-7"}, {"id", "18446744073709551615"}, {"topic", "a/b"}}));
  EXPECT_EQ(record["counts"]["messages"], 3);
  EXPECT_EQ(record["buckets"]["send"]["label"], "2");
  EXPECT_EQ(record["resource_name"], "orders");
  EXPECT_TRUE(Said("orders"));
}

class Keys : public FakeRun {
 protected:
  void Handle(const std::string& topic, std::chrono::nanoseconds cost) {
    Event event(profile, kRequest);
    event.Key(kTopic, topic);
    host.Spin(cost);
  }
};

TEST_F(Keys, AFewAreExact) {
  Begin();
  for (int i = 1; i <= 100; ++i) Handle("orders", i * 1us);
  Handle("audit", 30ms);
  std::map<std::string, KeyStats> keys;
  for (const KeyStats& key : TakeSnapshot().keys) keys[key.name] = key;
  EXPECT_EQ(keys["orders"].count, 100U);
  EXPECT_EQ(keys["orders"].error, 0U);
  EXPECT_NEAR(*keys["orders"].time.PercentileUs(99), 99, 1);
  EXPECT_EQ(keys["audit"].slow, 1U);
  EXPECT_EQ(SumOf(Records("key_summary"), "count"), 101U);
}

// The heavy ones come only after the table is full.
TEST_F(Keys, AmongAMillionTheHeavyAreFoundWithinTheStatedError) {
  constexpr int kEvents = 1'250'000;
  Begin();
  std::mt19937 random(1);
  std::map<std::string, std::uint64_t> heavy;
  for (int i = 0; i < kEvents; ++i) {
    const bool is_heavy = i > 50'000 && random() % 5 == 0;
    const std::string topic =
        is_heavy ? "heavy" + std::to_string(random() % 10) : std::to_string(i);
    if (is_heavy) ++heavy[topic];
    Handle(topic, 10us);
    if (i % 10'000 == 0) Poll();
  }
  const std::vector<KeyStats> keys = TakeSnapshot().keys;
  EXPECT_LE(keys.size(), 65U);
  std::uint64_t all = 0;
  for (const KeyStats& key : keys) {
    all += key.count;
    const auto truth = heavy.extract(key.name);
    if (!truth) continue;
    EXPECT_LE(key.count, truth.mapped());
    EXPECT_GE(key.count + key.error, truth.mapped());
    EXPECT_GT(key.count, truth.mapped() * 9 / 10);
  }
  EXPECT_THAT(heavy, testing::IsEmpty());
  EXPECT_EQ(all, std::uint64_t{kEvents});
}

using Hook = FakeRun;

TEST_F(Hook, GetsSlowEventsAndFlowsAndMayThrow) {
  std::vector<SlowRecord> seen;
  options.on_slow = [&](const SlowRecord& record) {
    seen.push_back(record);
    throw std::runtime_error("from the hook");
  };
  Begin();
  Flow flow(RegisterFlow("publish"));
  {
    const Event event(profile, kRequest, flow);
    const Cost cost(kSend);
    host.Spin(30ms);
  }
  flow.End();
  EXPECT_EQ(Records("slow").size(), 1U);
  ASSERT_EQ(seen.size(), 2U);
  EXPECT_EQ(seen[0].event, "request");
  EXPECT_EQ(seen[0].bucket_us["send"], 30'000);
  EXPECT_EQ(seen[1].flow, "publish");
  EXPECT_EQ(seen[1].stages.at(0).cost_us, 30'000);
  EXPECT_EQ(TakeSnapshot().health.hook_calls_lost, 2U);
}

using HookOnItsThread = RealRun;

TEST_F(HookOnItsThread, OneThatBlocksHoldsUpNeitherTheLogNorStop) {
  std::promise<void> release;
  options.on_slow = [released = release.get_future().share()](const SlowRecord& /*record*/) {
    released.wait();
  };
  Begin();
  for (int i = 0; i < 3; ++i) HandIn(30ms);
  EXPECT_EQ(Records("slow").size(), 3U);
  release.set_value();
}

}  // namespace
}  // namespace dwell::test
