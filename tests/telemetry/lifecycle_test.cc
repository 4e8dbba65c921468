#include <fcntl.h>
#include <sys/resource.h>

#include <latch>
#include <semaphore>
#include <set>

#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

class Lifecycle : public RealRun {
 protected:
  Lifecycle() { options.limits.stop_deadline = 30s; }

  static void Handle() {
    Event event(ProfileManager::Get(0), kRequest, Now());
    const Cost cost(kAlloc);
    event.Tag("queue", "orders");
  }

  static std::set<int> DescriptorsOpen() {
    std::set<int> open;
    for (int fd = 0; fd < 1024; ++fd) {
      if (fcntl(fd, F_GETFD) >= 0) open.insert(fd);
    }
    return open;
  }

  struct RecordsWhenDestroyed {
    ~RecordsWhenDestroyed() { Handle(); }
  };
};

TEST_F(Lifecycle, RecordingIsHarmlessBeforeStartAndAfterStop) {
  Handle();
  Begin();
  EXPECT_EQ(Start(options).code(), absl::StatusCode::kFailedPrecondition);
  Handle();
  Stop();
  Stop();
  Handle();
  Mark("late");
  EXPECT_EQ(StatsOf("request").count, 1U);
}

TEST_F(Lifecycle, ExitWithoutStopIsCleanWhileDestructorsAndThreadsRecord) {
  LogToFile();
  InChild([&] {
    static RecordsWhenDestroyed after_stop;
    Begin();
    static RecordsWhenDestroyed before_stop;
    std::thread([] {
      thread_local RecordsWhenDestroyed at_thread_exit;
      Handle();
    }).join();
    EXPECT_EQ(StatsOf("request").count, 2U);
    std::thread([] {
      for (;;) Handle();
    }).detach();
    const Event still_open(profile, kFlush);
    std::exit(HasFailure() ? 1 : 0);
  });
  EXPECT_GE(Written("summary").at(0)["count"], 3);
}

TEST_F(Lifecycle, StartAndStopOverAndOverLeakNothing) {
  LogToFile();
  options.threshold = 1h;
  options.control.socket = folder / "dwell.sock";
  const std::set<int> before = DescriptorsOpen();
  const std::uint64_t bytes_before = TakeSnapshot().health.memory_bytes;
  {
    const std::jthread recorder([](const std::stop_token& stop) {
      while (!stop.stop_requested()) Handle();
    });
    for (int i = 0; i < 50; ++i) {
      Begin();
      const Event across_the_stop(profile, kFlush);
      Stop();
    }
  }
  EXPECT_EQ(DescriptorsOpen(), before);
  EXPECT_LT(TakeSnapshot().health.memory_bytes, bytes_before + options.recorder.bytes + (4 << 20));
  std::set<Json> runs;
  for (const Json& header : Written("header")) runs.insert(header["run"]);
  EXPECT_EQ(runs.size(), 50U);
}

TEST_F(Lifecycle, ForkedChildrenAreOffAndRepeatNothing) {
  LogToFile();
  options.threshold = 0ms;
  Begin();
  {
    const std::jthread load([](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(100us)) Handle();
    });
    for (int i = 0; i < 100; ++i) {
      std::optional<Event> event(std::in_place, profile, kFlush);
      InChild([&] {
        event->Lap(kRecv);
        event.reset();
        if (Event(profile, kRequest).recording()) _exit(1);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
        std::exit(0);  // A sanitizer's allocator may have been locked at the fork.
#endif
      });
    }
  }
  EXPECT_EQ(StatsOf("flush").count, 100U);
  std::set<std::pair<Json, Json>> seen;
  for (const Json& slow : Records("slow")) {
    EXPECT_EQ(slow["pid"], getpid());
    EXPECT_TRUE(seen.emplace(slow["thread_index"], slow["seq"]).second);
  }
  EXPECT_EQ(Written("summary").size(), 2U);
}

TEST_F(Lifecycle, AChildThatStartsHasARunOfItsOwn) {
  if (kThreadSanitizer) GTEST_SKIP() << "TSan cannot start threads after a fork";
  LogToFile();
  options.threshold = 1h;
  Begin();
  Handle();
  ASSERT_TRUE(Eventually([&] { return !Written("header").empty(); }));
  std::this_thread::sleep_for(50ms);  // Lets a sanitizer's allocator fall idle before the fork.
  InChild([&] {
    Begin();
    for (int i = 0; i < 5; ++i) Handle();
    Stop();
  });
  Handle();
  std::vector<Json> summaries = Records("summary");
  ASSERT_EQ(summaries.size(), 2U);
  EXPECT_EQ(summaries[0]["count"], 5);
  EXPECT_EQ(summaries[1]["count"], 2);
  EXPECT_NE(summaries[0]["run"], summaries[1]["run"]);
}

TEST_F(Lifecycle, ShortThreadsReuseMemoryAndDescriptorsAndAreAllCounted) {
  constexpr unsigned kThreads = kSanitizer ? 1000 : 10'000;
  options.pmu.events = {"page-faults"};
  Begin();
  std::thread(Handle).join();
  const std::uint64_t first_bytes = TakeSnapshot().health.memory_bytes;
  for (unsigned i = 1; i < kThreads; ++i) std::thread(Handle).join();
  EXPECT_LE(TakeSnapshot().health.memory_bytes, first_bytes + (1 << 20));
  EXPECT_LE(TakeSnapshot().health.descriptors, 2U);
  EXPECT_EQ(StatsOf("request").count, kThreads);
}

TEST_F(Lifecycle, DescriptorsKeepToABudgetAndSurplusThreadsKeepTheirTiming) {
  InChild([&] {
    const rlimit few{64, 64};
    setrlimit(RLIMIT_NOFILE, &few);
    options.environment.threads = false;
    const std::set<int> before = DescriptorsOpen();
    Begin();
    std::latch recorded(100);
    std::latch checked(1);
    std::jthread threads[100];
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        Handle();
        recorded.count_down();
        checked.wait();
      });
    }
    recorded.wait();
    EXPECT_LE(DescriptorsOpen().size(), before.size() + 64 / 8);
    for (const int fd : DescriptorsOpen())
      EXPECT_TRUE(before.contains(fd) || fcntl(fd, F_GETFD) == FD_CLOEXEC);
    EXPECT_EQ(StatsOf("request").count, 100U);
    checked.count_down();
  });
}

TEST_F(Lifecycle, ABlockedSinkHoldsUpNeitherTheHostNorStop) {
  // The sink is released only after Stop has returned, so any wait for it would hang.
  const auto entered = std::make_shared<std::atomic<bool>>(false);
  const auto released = std::make_shared<std::atomic<bool>>(false);
  sink->before_write = [=] {
    *entered = true;
    released->wait(false);
  };
  options.threshold = 0ms;
  options.limits.stop_deadline = 100ms;
  Begin();
  ASSERT_TRUE(Eventually([&] { return entered->load(); }));
  for (int i = 0; i < 20'000; ++i) Handle();
  Stop();
  EXPECT_EQ(StatsOf("request").count, 20'000U);
  *released = true;
  released->notify_all();
  EXPECT_TRUE(Eventually([&] { return sink.use_count() == 2; })) << "the abandoned run ends";
}

TEST_F(Lifecycle, AClosedStderrRaisesNoSignal) {
  options.log.logger = nullptr;
  options.threshold = 0ms;
  InChild([&] {
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    dup2(ends[1], STDERR_FILENO);
    close(ends[0]);
    Begin();
    Handle();
    EXPECT_EQ(Records("slow").size(), 1U);
    EXPECT_GT(TakeSnapshot().health.lines_dropped, 0U);
  });
}

}  // namespace
}  // namespace dwell::test
