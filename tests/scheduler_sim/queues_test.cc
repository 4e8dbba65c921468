#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "scheduler_sim/queues/binding.h"
#include "scheduler_sim/queues/message_queue.h"
#include "scheduler_sim/traffic/producer.h"
#include "tests/scheduler_sim/fake_platform.h"

namespace dwell::sim {
namespace {

using namespace std::chrono_literals;
using namespace ::testing;

TEST(MessageQueue, IsBoundedAndKeepsOrderAcrossTheEndOfItsRing) {
  Doorbell doorbell;
  MessageQueue queue(2, doorbell, {&doorbell});
  Message a, b, c;
  EXPECT_EQ(queue.WaitingSince(), std::nullopt);
  EXPECT_TRUE(queue.TryPush(&a, 10));
  EXPECT_TRUE(queue.TryPush(&b, 20));
  EXPECT_FALSE(queue.TryPush(&c, 30));
  EXPECT_EQ(queue.RoomSince(), std::nullopt);
  EXPECT_EQ(queue.WaitingSince(), Tick{10});

  EXPECT_EQ(queue.TryPop(), &a);
  EXPECT_NE(queue.RoomSince(), std::nullopt);
  EXPECT_EQ(queue.WaitingSince(), Tick{20});
  EXPECT_TRUE(queue.TryPush(&c, 30));
  EXPECT_EQ(queue.TryPop(), &b);
  EXPECT_EQ(queue.TryPop(), &c);
  EXPECT_EQ(queue.TryPop(), nullptr);
}

TEST(Route, FanOutPicksEveryMember) {
  EXPECT_EQ(Route({BindingKind::kOneToOne, {63}}, 7), DestinationSet{1} << 63);
  EXPECT_EQ(Route({BindingKind::kFanOut, {0, 2}}, 7), DestinationSet{0b101});
}

TEST(Route, HashedGroupSpreadsKeysOverItsMembers) {
  std::map<DestinationSet, int> picks;
  for (std::uint64_t key = 0; key < 1000; ++key)
    ++picks[Route({BindingKind::kHashed, {1, 3}}, key)];
  EXPECT_THAT(picks, ElementsAre(Pair(0b10u, Gt(450)), Pair(0b1000u, Gt(450))));
}

std::vector<Arrival> FirstArrivals(const SourceSpec& spec, std::uint64_t seed, int count) {
  Arrivals arrivals(spec, seed);
  std::vector<Arrival> first(count);
  for (Arrival& arrival : first) arrival = arrivals.Next();
  return first;
}

TEST(Arrivals, BurstsKeepTheMeanRate) {
  std::vector<Duration> due;
  const SourceSpec spec{.arrivals = ArrivalKind::kBursts, .rate = 1000, .burst = 2};
  for (const Arrival& arrival : FirstArrivals(spec, 1, 5)) due.push_back(arrival.due);
  EXPECT_THAT(due, ElementsAre(0ms, 0ms, 2ms, 2ms, 4ms));
}

TEST(Arrivals, RandomOnesFollowTheSeedAndHaveTheirMeans) {
  const SourceSpec spec{.arrivals = ArrivalKind::kPoisson,
                        .rate = 1000,
                        .min_bytes = 1,
                        .max_bytes = 3,
                        .work = 100us,
                        .work_kind = WorkKind::kExponential};
  const std::vector<Arrival> arrivals = FirstArrivals(spec, 1, 10'000);
  EXPECT_TRUE(arrivals == FirstArrivals(spec, 1, 10'000));
  EXPECT_FALSE(arrivals == FirstArrivals(spec, 2, 10'000));

  Duration work{};
  std::map<int, int> sizes;
  for (const Arrival& arrival : arrivals) {
    work += arrival.work;
    ++sizes[arrival.bytes];
  }
  EXPECT_NEAR(static_cast<double>(arrivals.back().due / 1ms), 10'000, 400);
  EXPECT_NEAR(static_cast<double>(work / 1ms), 1000, 40);
  EXPECT_THAT(sizes, ElementsAre(testing::Key(1), testing::Key(2), testing::Key(3)));
}

class ProducerTest : public Test {
 protected:
  const Workload workload_ = WorkloadFrom(R"(
      duration = "10s"
      [[resource]]
      destinations = ["out"]
      source = {name = "in", to = ["out"], rate = 1})");
  FakePlatform fake_;
  Context context_{workload_, 0, fake_.platform()};
  Doorbell doorbell_;
  MessageQueue queue_{1, doorbell_, {}};
  Producer producer_{context_, workload_, 0, queue_};
};

TEST_F(ProducerTest, BackdatesOnlyWhatAFullSourceHeldBack) {
  const Tick five_seconds = ToTicks(5s);
  fake_.now = 6s;
  const Tick before = Now();
  ASSERT_TRUE(producer_.RunIfReady());
  EXPECT_FALSE(producer_.RunIfReady());
  EXPECT_GE(queue_.TryPop()->queued_at, before);

  ASSERT_TRUE(producer_.RunIfReady());  // This one was due at 1 s.
  EXPECT_THAT(queue_.TryPop()->queued_at + five_seconds, AllOf(Ge(before), Le(Now())));
}

TEST_F(ProducerTest, GivesUpWhenItCannotCatchUp) {
  fake_.now = 10s + kCatchUp - 1ns;
  EXPECT_TRUE(producer_.RunIfReady());
  EXPECT_FALSE(producer_.finished());
  fake_.now += 1ns;
  EXPECT_TRUE(producer_.RunIfReady());
  EXPECT_TRUE(producer_.finished());
  EXPECT_TRUE(producer_.overloaded());
}

}  // namespace

}  // namespace dwell::sim
