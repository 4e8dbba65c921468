// Flows: their parts, their records and their statistics.

#include <condition_variable>
#include <deque>
#include <latch>
#include <thread>

#include "tests/support/run_fixture.h"
#include "tests/telemetry/allocations.h"

namespace dwell::test {
namespace {

using testing::ElementsAre;

const FlowType kPublish = RegisterFlow("publish");
const EventType kRoute = RegisterEvent("route");
const Bucket kDisk = RegisterBucket("disk");

static_assert(sizeof(Flow) <= 128 && std::is_nothrow_move_constructible_v<Flow>);

FlowStats Publishes() {
  for (FlowStats& stats : TakeSnapshot().flows) {
    if (stats.flow == "publish") return std::move(stats);
  }
  return {};
}

double SumOfParts(const Json& flow) {
  double us = flow.at("tail_us");
  for (const Json& stage : flow.at("stages"))
    us += stage.at("delay_us").get<double>() + stage.at("cost_us").get<double>();
  return us;
}

class Flows : public FakeRun {
 protected:
  void Stage(Flow& flow, EventType type, std::chrono::nanoseconds cost) {
    const Event event(profile, type, flow);
    host.Spin(cost);
  }

  Json OnlyFlow() {
    const std::vector<Json> records = Records("slow_flow");
    EXPECT_EQ(records.size(), 1U);
    return records.at(0);
  }
};

TEST_F(Flows, FourStagesUnderTheThresholdAddUpToOneSlowFlow) {
  Begin();
  Flow flow(kPublish);
  for (const EventType type : {kRequest, kRoute, kFlush, kRequest}) Stage(flow, type, 17ms);
  flow.End();
  const Json record = OnlyFlow();
  EXPECT_EQ(record["total_us"], 68'000);
  ASSERT_EQ(record["stages"].size(), 4U);
  for (const Json& stage : record["stages"]) EXPECT_EQ(stage["cost_us"], 17'000);
  EXPECT_EQ(record["stages"][1]["event"], "route");
  EXPECT_THAT(readable->text(), HasSubstr("publish took 68"));
  EXPECT_TRUE(Written("slow").empty());
}

TEST_F(Flows, ARecordNamesTheWaitAndTheEventThatHeldItUp) {
  Begin();
  Flow flow(kPublish);
  Stage(flow, kRequest, 1ms);
  Work(44ms, kFlush);
  Stage(flow, kRoute, 1ms);
  flow.Wait(kDisk);
  host.Pass(30ms);
  flow.End();
  const Json record = OnlyFlow();
  EXPECT_THAT(record["why"].get<std::string>(), HasSubstr("queued for route behind flush #2"));
  EXPECT_THAT(record["why"].get<std::string>(), HasSubstr("waiting for disk"));
  EXPECT_EQ(record["cause"]["part"], "delay");
  EXPECT_EQ(record["incident"]["seq"], 2);
  EXPECT_EQ(record["tail_us"], 30'000);
  EXPECT_EQ(Publishes().waits["disk"].total_us, 30'000);
}

TEST_F(Flows, BackPressureNamesTheStallDownstreamOnlyIfItFitsTheWait) {
  Begin();
  // The second wait goes on for long after the stall.
  for (const auto rest : {1ms, 30ms}) {
    Flow flow(kPublish);
    std::latch stalled(1);
    std::latch routed(1);
    Stage(flow, kRequest, 1ms);
    std::thread writer([&] {
      Work(44ms, kFlush);
      stalled.count_down();
      routed.wait();
      Stage(flow, kFlush, 1ms);
    });
    stalled.wait();
    host.Pass(rest);
    Stage(flow, kRoute, 1ms);
    routed.count_down();
    writer.join();
    flow.End();
    Poll();
  }
  const std::vector<Json> records = Records("slow_flow");
  ASSERT_EQ(records.size(), 2U);
  EXPECT_THAT(records[0]["why"].get<std::string>(),
              HasSubstr("queued for route while flush #1 stalled downstream"));
  EXPECT_EQ(records[0]["incident"]["thread_index"], 1);
  EXPECT_FALSE(records[1]["stages"][1].contains("behind"));
}

TEST_F(Flows, TheLongestStagesAreKeptAndThePartsAlwaysAddUp) {
  Begin();
  Flow flow(kPublish);
  for (const int ms : {1, 9, 2, 8, 1, 1, 7, 3, 6, 1}) Stage(flow, kRoute, ms * 1ms);
  flow.End();
  const Json record = OnlyFlow();
  std::vector<double> kept_us;
  for (const Json& stage : record["stages"]) {
    if (stage["event"] != "(other)") kept_us.push_back(stage["cost_us"]);
  }
  EXPECT_THAT(kept_us, ElementsAre(9000, 8000, 7000, 6000));
  EXPECT_NEAR(SumOfParts(record), 39'000, 0.1);
  EXPECT_EQ(Publishes().stages["route"].cost.count, 10U);
}

TEST_F(Flows, EachPartHasItsPercentiles) {
  Begin();
  for (int i = 1; i <= 1000; ++i) {
    Flow flow(kPublish);
    host.Pass(i * 1us);
    Stage(flow, kRoute, i * 2us);
    host.Pass(i * 3us);
    flow.End();
  }
  FlowStats stats = Publishes();
  EXPECT_EQ(stats.count, 1000U);
  EXPECT_EQ(stats.slow, 0U);
  EXPECT_NEAR(*stats.stages["route"].delay.PercentileUs(99), 990, 9.9);
  EXPECT_NEAR(*stats.stages["route"].cost.PercentileUs(99), 1980, 19.8);
  EXPECT_NEAR(*stats.tail.PercentileUs(99), 2970, 29.7);
  EXPECT_NEAR(*stats.total.PercentileUs(99), 5940, 59.4);
  EXPECT_EQ(SumOf(Records("flow_summary"), "count"), 1000U);
}

TEST_F(Flows, OneThatIsDroppedIsCountedAndOneThatMovedIsNot) {
  Begin();
  {
    Flow moved(kPublish);
    Flow overwritten(kPublish);
    overwritten = std::move(moved);
    overwritten.End();
    overwritten.End();
    const Flow dropped(kPublish);
  }
  EXPECT_EQ(Publishes().count, 1U);
  EXPECT_EQ(Publishes().unended, 2U);
  EXPECT_EQ(TakeSnapshot().health.flows_unended, 2U);
}

TEST_F(Flows, AMoveEndsTheStageThoughItsEventGoesOn) {
  Begin();
  Flow queued;
  {
    Flow flow(kPublish);
    const Event event(profile, kRequest, flow);
    host.Spin(5ms);
    queued = std::move(flow);
    host.Spin(10ms);
  }
  Stage(queued, kRoute, 10ms);
  queued.End();
  const Json stages = OnlyFlow()["stages"];
  EXPECT_EQ(stages[0]["cost_us"], 5000);
  EXPECT_EQ(stages[1]["delay_us"], 10'000);
}

TEST_F(Flows, EachBranchOfAFanOutEndsByItself) {
  Begin();
  Flow flow(kPublish);
  Stage(flow, kRequest, 2ms);
  Flow branch = flow.Fork();
  flow.End();
  Stage(branch, kRoute, 19ms);
  branch.End();
  EXPECT_EQ(OnlyFlow()["stages"][0]["cost_us"], 2000);
  EXPECT_EQ(Publishes().count, 2U);
}

TEST_F(Flows, TenThousandInOneSlowBatchAreOneIncidentAndAllAreCounted) {
  Begin();
  std::vector<Flow> batch(10'000);
  for (Flow& flow : batch) flow = Flow(kPublish);
  {
    Event commit(profile, kFlush);
    for (Flow& flow : batch) commit.Join(flow);
    host.Block(50ms);
  }
  for (Flow& flow : batch) flow.End();
  const std::vector<Json> records = Records("slow_flow");
  ASSERT_FALSE(records.empty());
  EXPECT_LT(records.size(), 10U);
  for (const Json& record : records) EXPECT_EQ(record["incident"]["seq"], 1);
  const std::vector<Json> losses = Written("flow_loss");
  EXPECT_EQ(records.size() + SumOf(losses, "suppressed") + SumOf(losses, "dropped"), 10'000U);
  EXPECT_EQ(Publishes().slow, 10'000U);
}

TEST_F(Flows, ATypeHasItsOwnThreshold) {
  options.flow_thresholds = {{"PUBLISH", 100ms}};
  Begin();
  for (const auto took : {99ms, 101ms}) {
    Flow flow(kPublish);
    host.Pass(took);
    flow.End();
  }
  EXPECT_EQ(OnlyFlow()["total_us"], 101'000);
}

TEST_F(Flows, OnlyAValidTraceParentIsKept) {
  Begin();
  Flow flow(kPublish);
  EXPECT_TRUE(flow.SetTraceParent("00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"));
  for (const char* bad : {"", "00-00000000000000000000000000000000-00f067aa0ba902b7-01",
                          "ff-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01",
                          "00-4bf92f3577b34da6a3ce929d0e0e473x-00f067aa0ba902b7-01"})
    EXPECT_FALSE(flow.SetTraceParent(bad)) << bad;
  host.Pass(30ms);
  flow.End();
  const Json record = OnlyFlow();
  EXPECT_EQ(record["trace_id"], "4bf92f3577b34da6a3ce929d0e0e4736");
  EXPECT_EQ(record["parent_span_id"], "00f067aa0ba902b7");
}

TEST_F(Flows, OneMayOutliveItsRunOrBeginWithoutOne) {
  Flow early(kPublish);
  EXPECT_FALSE(early.recording());
  Begin();
  Flow late(kPublish);
  Stage(late, kRoute, 1ms);
  Stop();
  late.End();
  EXPECT_EQ(Publishes().count, 0U);
}

TEST_F(Flows, NothingAllocates) {
  const KeyType topic = RegisterKey("topic");
  static int allocations = 0;
  Begin();
  Work(1us);
  before_allocation = [] { ++allocations; };
  Flow flow(kPublish);
  flow.Key(topic, "orders");
  Stage(flow, kRoute, 19ms);
  Flow branch = flow.Fork();
  Stage(flow, kRoute, 19ms);
  flow.End();
  branch.End();
  before_allocation = nullptr;
  EXPECT_EQ(allocations, 0);
  EXPECT_EQ(Publishes().count, 2U);
}

using FlowsOnThreads = RealRun;

// Each message is handed on by pointer while the event that made it is still open.
TEST_F(FlowsOnThreads, EveryMessageOfAPoolIsMeasuredOnce) {
  constexpr std::uint64_t kMessages = 20'000;
  const KeyType topic = RegisterKey("topic");
  options.flow_thresholds = {{"publish", 100us}};
  Begin();
  std::mutex mutex;
  std::condition_variable filled;
  std::deque<std::unique_ptr<Flow>> queue;
  const auto push = [&](std::unique_ptr<Flow> flow) {
    const std::lock_guard lock(mutex);
    queue.push_back(std::move(flow));
    filled.notify_one();
  };
  const auto work = [&] {
    for (;;) {
      std::unique_lock lock(mutex);
      filled.wait(lock, [&] { return !queue.empty(); });
      const std::unique_ptr<Flow> flow = std::move(queue.front());
      queue.pop_front();
      lock.unlock();
      if (!flow) return;
      const Event event(profile, kRoute, *flow);
      flow->End();
    }
  };
  {
    const std::jthread workers[] = {std::jthread(work), std::jthread(work)};
    for (std::uint64_t i = 0; i < kMessages; ++i) {
      auto flow = std::make_unique<Flow>(kPublish);
      Event event(profile, kRequest, *flow);
      event.Key(topic, std::to_string(i % 1000));
      push(std::move(flow));
      if (i % 5000 == 0) static_cast<void>(TakeSnapshot());
    }
    push(nullptr);
    push(nullptr);
  }
  EXPECT_EQ(Publishes().count, kMessages);
  EXPECT_EQ(Publishes().unended, 0U);
  for (const Json& record : Records("slow_flow"))
    EXPECT_NEAR(SumOfParts(record), record["total_us"].get<double>(), 1);
}

}  // namespace
}  // namespace dwell::test
