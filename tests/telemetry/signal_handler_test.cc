// Recording from a signal handler, wherever it interrupts the thread.

#include <csignal>

#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

class ScopedHandler {
 public:
  explicit ScopedHandler(void (*handler)(int)) : before_(std::signal(SIGUSR1, handler)) {}
  ScopedHandler(const ScopedHandler&) = delete;
  ~ScopedHandler() { std::signal(SIGUSR1, before_); }

 private:
  void (*const before_)(int);
};

// The signal comes just after one chosen reading of the clock, which dwell takes at every step.
class SignalHandler : public FakeRun, public TickSource {
 protected:
  SignalHandler() { options.environment.ticks = this; }
  ~SignalHandler() override { Stop(); }

  Tick Now() noexcept override {
    const Tick now = host.Now();
    if (readings_left == 0) return now;
    if (--readings_left == 0) raise(SIGUSR1);
    return now;
  }
  std::optional<double> TicksPerSecond() override { return 1e9; }

  int readings_left = 0;
};

TEST_F(SignalHandler, InsideDwellItsEventIsDroppedAndCountedAndTheHostsIsWhole) {
  static FakeHost* fake;
  fake = &host;
  const ScopedHandler handler([](int) {
    const Event event(ProfileManager::Get(0), kFlush);
    fake->Spin(5us);
  });
  for (const auto time : {100us, 30'000us}) {
    for (int reading = 1;; ++reading) {
      SCOPED_TRACE(reading);
      Begin();
      readings_left = reading;
      {
        Event event(profile, kRequest);
        {
          const Cost cost(kAlloc);
          host.Spin(time);
        }
        event.Lap(kRecv);
      }
      const bool raised = std::exchange(readings_left, 0) == 0;
      Stop();
      if (!raised) {
        EXPECT_GT(reading, 5);
        break;
      }
      const Health health = TakeSnapshot().health;
      EXPECT_EQ(health.reentered, 1U);
      EXPECT_EQ(health.clock_anomalies + health.abandoned, 0U);
      EXPECT_EQ(StatsOf("flush").count, 0U);
      EXPECT_EQ(StatsOf("request").buckets["alloc"].count, 1U);
    }
  }
}

TEST_F(SignalHandler, OutsideDwellItsEventNestsInTheHosts) {
  static FakeHost* fake;
  fake = &host;
  const ScopedHandler handler([](int) {
    const Event event(ProfileManager::Get(0), kFlush);
    const Cost cost(kSend);
    fake->Spin(5us);
  });
  Begin();
  {
    const Event event(profile, kRequest);
    const Cost cost(kAlloc);
    host.Spin(100us);
    raise(SIGUSR1);
  }
  EXPECT_EQ(StatsOf("flush").buckets["send"].total_us, 5);
  EXPECT_EQ(StatsOf("request").buckets["alloc"].total_us, 100);
  EXPECT_EQ(StatsOf("request").cost.total_us, 105);
  EXPECT_EQ(TakeSnapshot().health.reentered, 0U);
}

using RealSignals = RealRun;

TEST_F(RealSignals, EachHandlersEventIsMeasuredOrCounted) {
  static std::atomic<std::uint64_t> handled;
  handled = 0;
  const ScopedHandler handler([](int) {
    const Event event(ProfileManager::Get(0), kFlush);
    ++handled;
  });
  options.threshold = 1h;
  Begin();
  sigevent how{};
  how.sigev_notify = SIGEV_SIGNAL;
  how.sigev_signo = SIGUSR1;
  timer_t timer{};
  ASSERT_EQ(timer_create(CLOCK_MONOTONIC, &how, &timer), 0);
  const itimerspec often{{0, 100'000}, {0, 100'000}};
  ASSERT_EQ(timer_settime(timer, 0, &often, nullptr), 0);
  std::uint64_t events = 0;
  for (; handled < 1000; ++events) {
    Event event(profile, kRequest, Now());
    event.Lap(kRecv);
    event.Tag("queue", "orders");
    const Cost cost(kAlloc);
  }
  timer_delete(timer);
  std::signal(SIGUSR1, SIG_IGN);  // One may still be pending.

  EXPECT_EQ(StatsOf("request").count, events);
  EXPECT_EQ(StatsOf("request").buckets["alloc"].count, events);
  EXPECT_EQ(StatsOf("flush").count + TakeSnapshot().health.reentered, handled);
}

}  // namespace
}  // namespace dwell::test
