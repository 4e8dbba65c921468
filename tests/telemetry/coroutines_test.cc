// Events that cross a co_await, with Suspend and without.

#include <coroutine>
#include <thread>

#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

const Bucket kAwaited = RegisterBucket("disk");

// It runs at once, up to its one suspension.
struct Task : std::coroutine_handle<> {
  // NOLINTBEGIN(readability-identifier-naming, readability-convert-member-functions-to-static)
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
  // NOLINTEND(readability-identifier-naming, readability-convert-member-functions-to-static)
};

[[gnu::noinline]] Task Publish(int id) {
  Event event(ProfileManager::Get(0), kRequest);
  event.Tag("message", id);
  event.Suspend(kAwaited);
  co_await std::suspend_always();
  event.Resume();
}

[[gnu::noinline]] Task PublishByMistake() {
  const Event event(ProfileManager::Get(0), kRequest);
  const Cost cost(kAwaited);
  co_await std::suspend_always();
}

// An executor starts a coroutine some calls deep.
[[gnu::noinline]] Task SpawnMistake() {
  char frames[4096] = {};
  const Task task = PublishByMistake();
  asm volatile("" : : "r"(frames) : "memory");
  return task;
}

using Coroutines = FakeRun;

TEST_F(Coroutines, TwentyOverlapAndOnlyTheSlowOneIsSlow) {
  Begin();
  std::vector<Task> tasks(20);
  for (int id = 0; id < 20; ++id) tasks[id] = Publish(id);
  host.Block(12ms);
  for (int id = 0; id < 20; ++id) {
    if (id != 3) tasks[id].resume();
  }
  host.Block(78ms);
  std::thread([&] { tasks[3].resume(); }).join();
  EXPECT_EQ(StatsOf("request").count, 20U);
  EXPECT_EQ(TakeSnapshot().health.abandoned, 0U);
  const Json record = OnlySlow();
  EXPECT_EQ(record["tags"]["message"], "3");
  EXPECT_EQ(record["suspended_us"], 90'000);
  EXPECT_EQ(record["worst_bucket"], "disk");
  EXPECT_NE(record["verdict"], "blocked");
  EXPECT_THAT(record["why"].get<std::string>(), HasSubstr("suspended"));
}

TEST_F(Coroutines, OneThatIsDestroyedWhileSuspendedEndsThere) {
  Begin();
  const Task task = Publish(1);
  host.Block(5ms);
  task.destroy();
  EXPECT_EQ(StatsOf("request").buckets["disk"].total_us, 5000);
}

TEST_F(Coroutines, AFlowGoesThroughTheSuspension) {
  Begin();
  Flow flow(RegisterFlow("publish"));
  {
    Event event(profile, kRequest, flow);
    host.Spin(1ms);
    event.Suspend(kAwaited);
    host.Block(30ms);
    event.Resume();
    host.Spin(2ms);
  }
  flow.End();
  const Json record = Records("slow_flow").at(0);
  EXPECT_EQ(record["total_us"], 33'000);
  EXPECT_EQ(record["cause"]["where"], "waiting for disk");
  EXPECT_EQ(record["cause"]["took_us"], 30'000);
}

TEST_F(Coroutines, OneThatIsLeftOpenAdoptsNothingAndGetsNoVerdict) {
  Begin();
  Work(1us, kFlush);
  const Task task = SpawnMistake();
  for (int i = 0; i < 10; ++i) {
    host.Block(4ms);
    Work(1ms, kFlush);
  }
  task.resume();
#ifdef DWELL_MOVES_LOCALS
  GTEST_SKIP() << "this build moves all locals off the stack";
#endif
  EXPECT_EQ(StatsOf("flush").count, 11U);
  EXPECT_EQ(TakeSnapshot().health.left_open, 1U);
  const Json record = OnlySlow();
  EXPECT_EQ(record["verdict"], "unknown");
  EXPECT_EQ(record["nested_us"], 0);
  EXPECT_THAT(readable->text(), HasSubstr("Suspend"));
}

}  // namespace
}  // namespace dwell::test
