// Hosts with many threads and series: whole within the default limits, and honest past the cap.

#include <latch>
#include <list>

#include "tests/support/peer.h"
#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

class Width : public RealRun {
 protected:
  struct Shape {
    int threads;
    int resources;
    int types;
    int buckets;
  };

  Width() {
    options.threshold = 1h;
    options.limits.stop_deadline = 60s;
  }

  // Each thread records every series once, and all are alive together. False if the host has too
  // few threads to give.
  static bool Record(Shape shape) {
    std::vector<EventType> types(shape.types);
    std::vector<Bucket> buckets(shape.buckets);
    for (int i = 0; i < shape.types; ++i) types[i] = RegisterEvent("type" + std::to_string(i));
    for (int i = 0; i < shape.buckets; ++i) buckets[i] = RegisterBucket("part" + std::to_string(i));
    std::latch recorded(shape.threads);
    std::list<std::jthread> threads;
    const auto work = [&] {
      for (int resource = 0; resource < shape.resources; ++resource) {
        for (const EventType type : types) {
          Event event(ProfileManager::Get(resource), type, Now());
          for (const Bucket bucket : buckets) event.Lap(bucket);
        }
      }
      recorded.arrive_and_wait();
    };
    try {
      while (std::ssize(threads) < shape.threads) threads.emplace_back(work);
    } catch (const std::system_error&) {
      recorded.count_down(shape.threads - std::ssize(threads));
      return false;
    }
    return true;
  }

  static std::uint64_t Measured(const Snapshot& snapshot) {
    std::uint64_t events = 0;
    for (const EventStats& stats : snapshot.events) events += stats.count;
    return events;
  }

  // In a process of its own, whose peak memory is then this host's alone. A sanitizer takes
  // megabytes for each thread, so under one the tests have fewer.
  void ExpectWholeIn200Megabytes(Shape shape) {
    constexpr int kTooFewThreads = 77;
    const int status = StatusOf(Fork([&] {
      Begin();
      if (!Record(shape)) _exit(kTooFewThreads);
      const Snapshot snapshot = TakeSnapshot();
      EXPECT_EQ(Measured(snapshot), 1U * shape.threads * shape.resources * shape.types);
      EXPECT_EQ(snapshot.health.unrecorded, 0U);
      Stop();
      const std::string own = ReadText("/proc/self/status");
      const long peak_kb = std::stol(own.substr(own.find("VmHWM:") + 6));
      EXPECT_TRUE(kSanitizer || peak_kb <= 200'000'000 / 1024) << peak_kb << " kB";
    }));
    if (status == kTooFewThreads) GTEST_SKIP() << "this user cannot have so many threads";
    EXPECT_EQ(status, 0);
  }
};

TEST_F(Width, ManySeriesOnManyThreadsAreMeasuredWhole) {
  ExpectWholeIn200Megabytes(
      {.threads = kSanitizer ? 8 : 64, .resources = 4, .types = 16, .buckets = 8});
}

TEST_F(Width, ThousandsOfThreadsAreMeasuredWhole) {
  ExpectWholeIn200Megabytes(
      {.threads = kSanitizer ? 200 : 4000, .resources = 1, .types = 1, .buckets = 4});
}

TEST_F(Width, PastTheCapASlowEventHasItsRecordOneNoticeComesAndEventsAreCounted) {
  options.limits.memory_bytes = 2 << 20;
  InChild([&] {
    Begin();
    ASSERT_TRUE(Record({.threads = 8, .resources = 4, .types = 16, .buckets = 8}));
    ProfileManager::Get(9).SetThreshold(20ms);
    HandIn(30ms, kFlush, 9);
    EXPECT_EQ(OnlySlow()["event"], "flush");

    const Snapshot snapshot = TakeSnapshot();
    EXPECT_GT(snapshot.health.unrecorded, 0U);
    EXPECT_EQ(Measured(snapshot) + snapshot.health.unrecorded, 8U * 4 * 16 + 1);
    EXPECT_EQ(Written("health").back()["unrecorded"], snapshot.health.unrecorded);
    EXPECT_LE(snapshot.health.memory_bytes, options.limits.memory_bytes);
    const std::string said = readable->text();
    EXPECT_THAT(said, HasSubstr("limits.memory"));
    EXPECT_EQ(said.find("limits.memory"), said.rfind("limits.memory"));
  });
}

using WidthOnAFakeHost = FakeRun;

TEST_F(WidthOnAFakeHost, AThreadPastTheCapStillGetsItsSlowRecord) {
  options.limits.memory_bytes = 2 << 20;
  InChild([&] {
    Begin();
    // Each thread starts the next, so that all are alive at once and none works beside another.
    const std::function<void(int)> work = [&](int threads) {
      if (threads == 1) return Work(30ms, kFlush);
      Work(1us);
      std::thread(work, threads - 1).join();
    };
    work(40);
    Json slow = OnlySlow();
    EXPECT_EQ(slow["event"], "flush");
    EXPECT_EQ(slow["cost_us"], 30'000);
    EXPECT_EQ(StatsOf("flush").count, 0U);
    EXPECT_EQ(StatsOf("request").count + TakeSnapshot().health.unrecorded, 40U);
    EXPECT_TRUE(Said("limits.memory"));
  });
}

TEST_F(WidthOnAFakeHost, UnreadControlRepliesStayUnderTheCap) {
  options.limits.memory_bytes = 8 << 20;
  options.control.socket = folder / "dwell.sock";
  InChild([&] {
    Begin();
    for (int resource = 0; resource < kMaxResources; ++resource) Work(1us, kRequest, resource);
    Poll();
    const std::size_t reply_bytes = PrometheusText().size();
    const std::uint64_t bytes_before = TakeSnapshot().health.memory_bytes;
    if (reply_bytes < std::stoul("0" + ReadText("/proc/sys/net/core/wmem_default")) * 2)
      GTEST_SKIP() << "a socket here takes a whole reply";

    std::list<Peer> clients;
    for (int i = 0; i < 3; ++i) {
      clients.emplace_back(options.control.socket).Send("{\"v\":1,\"command\":\"metrics\"}\n");
      Poll();
      Poll();
      const std::uint64_t unread_bytes = TakeSnapshot().health.memory_bytes - bytes_before;
      EXPECT_GE(unread_bytes, reply_bytes);
      EXPECT_LT(unread_bytes, 2 * reply_bytes);
    }
    EXPECT_LT(clients.front().Receive().size(), reply_bytes) << "the oldest was dropped";
    EXPECT_GT(clients.back().Receive().size(), reply_bytes);
    EXPECT_EQ(TakeSnapshot().health.memory_bytes, bytes_before);
    EXPECT_EQ(TakeSnapshot().health.unrecorded, 0U);
  });
}

}  // namespace
}  // namespace dwell::test
