// What a fast event must not do, and that it measures as exactly as any other.

#include <random>

#include "telemetry/record/this_thread.h"
#include "tests/support/run_fixture.h"
#include "tests/support/seccomp_filter.h"

// A sanitizer allocates and makes system calls of its own.
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define DWELL_COUNTS_ALLOCATIONS

namespace {
thread_local int allocations = 0;
}  // namespace

extern "C" void* __libc_malloc(std::size_t size);  // NOLINT(bugprone-reserved-identifier)
extern "C" __attribute__((visibility("default"))) void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
#endif

namespace dwell::test {
namespace {

class FastPathOnAFakeClock : public FakeRun {
 protected:
  // Returns whether the event took the fast path at both ends. The full path gives an event no
  // trigger at its begin, and clears `nested_ticks` at its end, which the fast path never touches.
  bool Handle(std::chrono::nanoseconds unit) {
    const Tick ready_at = Now();
    host.Pass(unit);
    Event event(profile, kRequest, ready_at);
    internal::OpenEvent& frame = *internal::EventOf(internal::innermost);
    const bool began_fast = frame.trigger_at != 0;
    host.Spin(2 * unit);
    {
      const Cost cost(kAlloc);
      host.Spin(3 * unit);
    }
    event.Lap(kRecv);
    host.Spin(4 * unit);
    event.Count(counter_, unit.count());
    frame.nested_ticks = 1;
    event.End();
    return std::exchange(frame.nested_ticks, 0) == 1 && began_fast;
  }

 private:
  const Counter counter_ = RegisterCounter("dequeued");
};

TEST_F(FastPathOnAFakeClock, IsTakenAndGivesExactValues) {
  Begin();
  std::mt19937 random(1);
  std::vector<std::int64_t> units_ns(2000);
  for (std::int64_t& unit_ns : units_ns) unit_ns = 100 + static_cast<std::int64_t>(random() % 900);
  int fast = 0;
  std::int64_t total_ns = 0;
  for (const std::int64_t unit_ns : units_ns) {
    fast += Handle(std::chrono::nanoseconds(unit_ns)) ? 1 : 0;
    total_ns += unit_ns;
  }
  EXPECT_GT(fast, 1900);
  EXPECT_LT(fast, 2000) << "the first cannot be";

  EventStats stats = StatsOf("request");
  EXPECT_EQ(stats.counts["dequeued"], total_ns);
  std::ranges::sort(units_ns);
  for (const auto& [part, units] : {std::pair{stats.delay, 1},
                                    {stats.buckets["recv"], 2},
                                    {stats.buckets["alloc"], 3},
                                    {stats.cost, 9}}) {
    const auto us = [units = units](std::int64_t ns) {
      return static_cast<double>(ns * units) / 1e3;
    };
    EXPECT_EQ(part.count, 2000U);
    EXPECT_DOUBLE_EQ(part.total_us, us(total_ns));
    EXPECT_DOUBLE_EQ(part.min_us.value_or(0), us(units_ns.front()));
    EXPECT_DOUBLE_EQ(part.max_us.value_or(0), us(units_ns.back()));
    EXPECT_NEAR(part.PercentileUs(50).value_or(0), us(units_ns[999]), us(units_ns[999]) / 100);
  }
}

#ifdef DWELL_COUNTS_ALLOCATIONS

class FastPath : public RealRun {
 protected:
  void Handle() {
    Event event(profile, kRequest, Now());
    event.Lap(kRecv);
    const Cost cost(kAlloc);
    event.Count(counter_);
    event.Tag("queue", "orders");
    event.EndSpan(span_, Now());
  }

 private:
  const Counter counter_ = RegisterCounter("dequeued");
  const SpanType span_ = RegisterSpan("round_trip");
};

// The filter is on the recording thread alone, and lets it only sleep.
TEST_F(FastPath, MakesNoSystemCallInALoopOrAfterAGap) {
  if (!HasSeccompFilters()) GTEST_SKIP() << "this kernel has no seccomp filters";
  if (FilterKills([] { static_cast<void>(std::chrono::steady_clock::now()); }))
    GTEST_SKIP() << "this host's clock is a system call";
  options.threshold = 10s;
  InChild([&] {
    Begin();
    Handle();  // A thread's first event may make some.
    AllowOnly({SYS_clock_nanosleep, SYS_restart_syscall, SYS_exit_group});
    for (int i = 0; i < 100'000; ++i) Handle();
    for (const auto gap : {1ms, 5ms, 20ms}) {
      for (auto slept = 0ms; slept < 200ms; slept += gap) {
        std::this_thread::sleep_for(gap);
        Handle();
      }
    }
    std::this_thread::sleep_for(300ms);
    Handle();
  });
}

TEST_F(FastPath, AllocatesNothingEvenForASlowEvent) {
  options.threshold = 0ms;
  const int at_first = allocations;
  Begin();
  const int at_start = allocations;
  ASSERT_GT(at_start, at_first);
  for (int i = 0; i < 10'000; ++i) Handle();
  EXPECT_EQ(allocations, at_start);
  EXPECT_EQ(StatsOf("request").count, 10'000U);
}

#endif

}  // namespace
}  // namespace dwell::test
