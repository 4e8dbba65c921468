#include <functional>
#include <optional>

#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

using Limits = FakeRun;

TEST_F(Limits, NamesPastTheLimitShareOneHandle) {
  InChild([&] {
    Begin();
    for (std::size_t i = 0; i < kMaxEventTypes; ++i) {
      RegisterEvent(std::to_string(i));
      RegisterBucket(std::to_string(i));
    }
    Event(profile, RegisterEvent("one too many")).Lap(RegisterBucket("one too many"));
    EXPECT_EQ(StatsOf("(other)").buckets["(other)"].count, 1U);
    EXPECT_GT(TakeSnapshot().health.names_refused, 0U);
    EXPECT_EQ(RegisterEvent("request"), kRequest);
  });
}

TEST_F(Limits, AResourceOutOfRangeIsAlwaysOff) {
  InChild([&] {
    Begin();
    for (const int index : {-1, kMaxResources}) {
      ProfileManager& outside = ProfileManager::Get(index);
      outside.SetMode(Mode::kWatch);
      outside.PrepareThread(kRequest);
      EXPECT_FALSE(Event(outside, kRequest).recording());
    }
    EXPECT_EQ(TakeSnapshot().health.names_refused, 2U);
  });
}

TEST_F(Limits, EventsNestedTooDeepAreCounted) {
  Begin();
  const std::function<void(int)> nest = [&](int depth) {
    const Event event(profile, kRequest);
    if (depth > 1) nest(depth - 1);
  };
  nest(20);
  EXPECT_EQ(StatsOf("request").count, kMaxNesting);
  EXPECT_EQ(TakeSnapshot().health.too_deep, 20 - kMaxNesting);
}

TEST_F(Limits, TagsAreCutAtACharacterAndTheSurplusCounted) {
  Begin();
  {
    Event event(profile, kRequest);
    event.Tag("long", std::string(kMaxTagValueBytes - 1, 'a') + "\u00e9");
    for (std::size_t i = 0; i < kMaxTags; ++i) event.Tag(std::to_string(i), "");
    host.Spin(30ms);
  }
  EXPECT_EQ(OnlySlow()["tags"]["long"], std::string(kMaxTagValueBytes - 1, 'a'));
  EXPECT_EQ(TakeSnapshot().health.tags_dropped, 1U);
}

TEST_F(Limits, PastTheMemoryCapEventsAreCounted) {
  options.limits.memory_bytes = 2 << 20;
  InChild([&] {
    Begin();
    for (int resource = 0; resource < kMaxResources; ++resource) {
      for (const EventType type : {kRequest, kFlush}) {
        Event event(ProfileManager::Get(resource), type);
        for (const Bucket bucket : {kRecv, kAlloc, kSend}) event.Lap(bucket);
      }
    }
    const Snapshot snapshot = TakeSnapshot();
    EXPECT_LE(snapshot.health.memory_bytes, options.limits.memory_bytes);
    EXPECT_GT(snapshot.events.size(), 0U);
    EXPECT_GT(snapshot.health.unrecorded, 0U);
    EXPECT_EQ(snapshot.events.size() + snapshot.health.unrecorded, 2U * kMaxResources);
  });
}

TEST_F(Limits, ProfilingManyThreadsLeavesMemoryForWatching) {
  constexpr unsigned kThreads = 24;
  options.limits.memory_bytes = 64 << 20;
  options.mode = Mode::kProfile;
  options.profile_threshold = 0us;
  InChild([&] {
    Begin();
    // Each thread starts the next, so that all are alive at once and none works beside another.
    const std::function<void(unsigned)> work = [&](unsigned threads) {
      Work(1us);
      if (threads > 1) std::thread(work, threads - 1).join();
    };
    work(kThreads);
    profile.SetMode(Mode::kWatch);
    Work(30ms, kFlush);
    EXPECT_EQ(Records("event").size(), kThreads);
    EXPECT_EQ(OnlySlow()["event"], "flush");
    EXPECT_EQ(TakeSnapshot().health.unrecorded, 0U);
  });
}

TEST_F(Limits, AnEventThatEndsOnAnotherThreadIsDroppedAndCounted) {
  Begin();
  std::optional<Event> event(std::in_place, profile, kFlush);
  std::thread([&] {
    event->Lap(kRecv);
    event->Tag("a", "b");
    event.reset();
  }).join();
  host.Pass(1s);
  Poll();
  Work(30ms);
  EXPECT_EQ(StatsOf("flush").count, 0U);
  EXPECT_EQ(TakeSnapshot().health.abandoned, 1U);
  EXPECT_FALSE(OnlySlow().contains("parent"));
  EXPECT_TRUE(Written("stuck").empty());
}

TEST_F(Limits, AnEventThatOutlivesItsParentIsDroppedAndSpoilsNoOther) {
  Begin();
  Event first(profile, kRequest);
  Event second(profile, kFlush);
  first.End();
  {
    const Event outer(profile, kRequest);
    const Event in_the_same_frame(profile, kRequest);
    host.Spin(1ms);
    second.Count(RegisterCounter("stale"));
    second.Lap(kRecv);
    second.End();
  }
  EXPECT_EQ(StatsOf("request").count, 3U);
  EXPECT_TRUE(StatsOf("request").counts.empty());
  EXPECT_TRUE(StatsOf("request").buckets.empty());
  EXPECT_EQ(StatsOf("flush").count, 0U);
  EXPECT_EQ(TakeSnapshot().health.abandoned, 1U);
}

}  // namespace
}  // namespace dwell::test
