// The observer shares the host's allocator, and must outlast its stalls and failures.

#include "telemetry/os/background_thread.h"
#include "tests/support/run_fixture.h"
#include "tests/telemetry/allocations.h"

namespace dwell::test {
namespace {

// Fails one allocation of the calling thread, after letting `successes` through.
class OneFailure {
 public:
  explicit OneFailure(int successes) {
    countdown = successes + 1;
    before_allocation = [] {
      if (countdown == 0) return;
      if (--countdown == 0) throw std::bad_alloc();
    };
  }
  OneFailure(const OneFailure&) = delete;
  ~OneFailure() { before_allocation = nullptr; }

  bool happened() const { return countdown == 0; }

 private:
  static inline thread_local int countdown = 0;
};

// Allocates nothing, so that every failure is dwell's own.
class CountingSink : public spdlog::sinks::base_sink<std::mutex> {
 public:
  std::uint64_t slow = 0;
  std::uint64_t profiled = 0;
  std::uint64_t malformed = 0;

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string_view line(message.payload.data(), message.payload.size());
    slow += line.starts_with(R"({"v":1,"kind":"slow")") ? 1 : 0;
    profiled += line.starts_with(R"({"v":1,"kind":"event")") ? 1 : 0;
    malformed += std::ranges::count(line, '{') != std::ranges::count(line, '}') ? 1 : 0;
  }
  void flush_() override {}
};

class FailedAllocation : public FakeRun {
 protected:
  FailedAllocation() {
    options.mode = Mode::kProfile;
    options.log.readable = false;
    options.log.burst = 1;
    options.log.per_second = 1;
    options.limits.memory_bytes = 4 << 20;
  }

  // One is stuck and then written, one waits for the rate limit, and one is suppressed.
  void ThreeSlowEvents() {
    {
      Event event(profile, kRequest);
      event.Tag("queue", "orders");
      const Cost cost(kAlloc);
      host.Block(100ms);
      Poll();
    }
    Work(30ms);
    Work(40ms);
    Mark("a mark");
  }

  // Calls run(successes) with ever more of them, until it says that no allocation failed.
  void ForEachAllocation(const std::function<bool(int successes)>& run) {
    int successes = 0;
    for (bool failed = true; failed && !HasFailure(); ++successes) {
      SCOPED_TRACE(successes);
      const auto lines = std::make_shared<CountingSink>();
      options.log.sink = lines;
      Begin();
      failed = run(successes);
      Stop();

      const Health health = TakeSnapshot().health;
      const EventStats stats = StatsOf("request");
      EXPECT_EQ(stats.count, 3U);
      EXPECT_EQ(stats.slow, 3U);
      EXPECT_EQ(health.unrecorded, 0U);
      EXPECT_EQ(health.slow_written + health.slow_suppressed + health.slow_dropped, 3U);
      EXPECT_EQ(health.profile_written + health.profile_dropped, 3U);
      EXPECT_GE(lines->slow, 1U) << "one failure costs one record at most";
      EXPECT_EQ(lines->slow, health.slow_written);
      EXPECT_EQ(lines->profiled, health.profile_written);
      EXPECT_EQ(lines->malformed, 0U);
    }
    EXPECT_GT(successes, 50);
  }
};

TEST_F(FailedAllocation, EachInARunIsOutlastedAndCounted) {
  ForEachAllocation([&](int successes) {
    const OneFailure failure(successes);
    ThreeSlowEvents();
    Poll();
    host.Pass(800ms);
    Poll();
    return failure.happened();
  });
}

TEST_F(FailedAllocation, EachInStopIsOutlastedAndCounted) {
  ForEachAllocation([&](int successes) {
    ThreeSlowEvents();
    const OneFailure failure(successes);
    Stop();
    return failure.happened();
  });
}

TEST_F(FailedAllocation, EachInStartLeavesDwellOffAndAbleToStart) {
  options.environment.threads = true;
  options.environment.os = nullptr;
  options.limits.stop_deadline = 30s;
  Begin();  // For what is done once in a process.
  Stop();
  for (int successes = 0;; ++successes) {
    try {
      const OneFailure failure(successes);
      const bool started = Start(options).ok();
      if (!failure.happened() && started) break;
      ASSERT_TRUE(failure.happened());
    } catch (const std::bad_alloc&) {
      ASSERT_EQ(profile.mode(), Mode::kOff) << successes;
    }
    Stop();
  }
  EXPECT_EQ(profile.mode(), Mode::kProfile);
}

class AllocatorFault : public RealRun {
 protected:
  AllocatorFault() { options.limits.stop_deadline = 30s; }
  ~AllocatorFault() override { before_allocation = nullptr; }
};

TEST_F(AllocatorFault, AStallOnItsLockIsBlockedAndNotPaused) {
  static std::mutex heap;
  Begin();
  ASSERT_TRUE(Eventually([&] { return !Written("header").empty(); }));
  before_allocation = [] { const std::lock_guard lock(heap); };
  std::atomic<bool> held = false;
  const std::jthread holder([&] {
    const std::lock_guard lock(heap);
    held = true;
    held.notify_one();
    std::this_thread::sleep_for(500ms);
  });
  {
    const Event event(profile, kRequest);
    held.wait(false);
    const Cost cost(kAlloc);
    const std::lock_guard lock(heap);
  }
  const Json slow = OnlySlow();
  EXPECT_EQ(slow["verdict"], "blocked") << slow;
}

TEST_F(AllocatorFault, AfterASpellWithoutMemoryRecordsGoOnAndTheLostAreCounted) {
  Begin();
  before_allocation = [] {
    if (internal::OnBackgroundThread()) throw std::bad_alloc();
  };
  for (int i = 0; i < 5; ++i) HandIn(30ms);
  EXPECT_TRUE(Eventually([] { return TakeSnapshot().health.slow_dropped == 5; }));
  before_allocation = nullptr;

  HandIn(30ms, kFlush);
  EXPECT_TRUE(Eventually([&] { return !Written("slow").empty(); }));
  EXPECT_EQ(OnlySlow()["event"], "flush");
  EXPECT_EQ(Written("health").back()["slow_dropped"], 5);
  EXPECT_EQ(StatsOf("request").count, 5U);
}

}  // namespace
}  // namespace dwell::test
