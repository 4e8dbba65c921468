// A slow event's counters and metrics, on a busy thread.

#include <gmock/gmock.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <latch>
#include <mutex>
#include <sstream>
#include <thread>

#include "dwell/dwell.h"
#include "tests/arm64/guest.h"
#include "tests/support/logs.h"

namespace dwell::guest {
namespace {

// An instruction takes 2 ns and two cycles, so these are 40 ms.
constexpr std::uint64_t kSlowTurns = 10'000'000;
constexpr double kInstructions = 2 * kSlowTurns;
constexpr double kCycles = 2 * kInstructions;
constexpr int kSlowEvents = 8;

class ArmDaemon : public GuestTest {
 protected:
  // The thread never rests: events of 100 us lie on both sides of each slow one. Their number
  // varies, so that the slow ones begin at different points between two of the observer's readings.
  std::vector<test::Json> SlowRecordsOfABusyThread(Options options) {
    options.log.path = folder_ / "dwell.jsonl";
    options.log.logger = std::make_shared<spdlog::logger>(
        "test", std::make_shared<spdlog::sinks::ostream_sink_mt>(readable_));
    EXPECT_TRUE(Start(options).ok());
    const EventType type = RegisterEvent("work");
    const auto work = [type](int events, std::uint64_t turns) {
      for (int i = 0; i < events; ++i) {
        const Event event(ProfileManager::Get(0), type);
        Spin(turns);
      }
    };
    for (int slow = 0; slow < kSlowEvents; ++slow) {
      work(600 + 13 * slow, 25'000);
      work(1, kSlowTurns);
    }
    work(300, 25'000);
    Stop();
    return test::RecordsOf(options.log.path, "slow");
  }

  void ExpectCountsWithin15Percent(Options options) {
    options.pmu.events = {"instructions:u", "cycles:u"};
    int slow = 0;
    double worst = 0;
    for (const test::Json& record : SlowRecordsOfABusyThread(options)) {
      if (record.at("cost_us") < 40'000) continue;  // A short one that the observer preempted.
      ++slow;
      const double instructions = record.at("pmu").at("instructions:u");
      EXPECT_NEAR(instructions, kInstructions, 0.15 * kInstructions) << record;
      EXPECT_NEAR(record.at("pmu").at("cycles:u").get<double>(), kCycles, 0.15 * kCycles) << record;
      worst = std::max(worst, std::abs(instructions / kInstructions - 1));
    }
    EXPECT_EQ(slow, kSlowEvents);
    std::ofstream("/dev/console") << "        instructions off by at most " << 100 * worst << "%\n";
  }

  test::TempFolder folder_;
  std::ostringstream readable_;
};

TEST_F(ArmDaemon, TheObserverCountsASlowEventsInstructions) { ExpectCountsWithin15Percent({}); }

[[gnu::noinline]] void WaitForTheLock(std::mutex& mutex) { const std::lock_guard lock(mutex); }

// The program is stripped, so its frames have no names. The last is the thread's entry, in libc or
// in the program itself.
TEST_F(ArmDaemon, StacksAreWholeForARunningThreadAndForALocksWaiterAndHolder) {
  Options options;
  options.log.path = folder_ / "dwell.jsonl";
  options.log.readable = false;
  ASSERT_TRUE(Start(options).ok());
  const EventType type = RegisterEvent("work");
  {
    const Event event(ProfileManager::Get(0), type);
    Spin(5 * kSlowTurns);
  }
  std::mutex mutex;
  std::latch taken(1);
  std::thread holder([&] {
    pthread_setname_np(pthread_self(), "compactor");
    const std::lock_guard lock(mutex);
    taken.count_down();
    usleep(300'000);
  });
  taken.wait();
  {
    const Event event(ProfileManager::Get(0), type);
    WaitForTheLock(mutex);
  }
  holder.join();
  Stop();

  const std::vector<test::Json> slow = test::RecordsOf(options.log.path, "slow");
  ASSERT_EQ(slow.size(), 2U);
  const auto frames = [&slow](int i) {
    return slow[i].at("stacks").at("samples").at(0).at("frames");
  };
  // One more for the lock's caller, and one for libc's function at least.
  EXPECT_GE(frames(0).size(), 8U) << slow[0];
  EXPECT_GE(frames(1).size(), frames(0).size() + 1) << slow[1];
  EXPECT_EQ(frames(0).back().at(1), frames(1).back().at(1));
  const test::Json& found = slow[1].at("locks").at(0).at("holder");
  EXPECT_EQ(found.at("name"), "compactor");
  EXPECT_GE(found.at("frames").size(), 5U) << found;
}

// It does so under a threshold this low.
TEST_F(ArmDaemon, AThreadCountsItsOwnInstructions) {
  Options options;
  options.threshold = std::chrono::milliseconds(4);
  ExpectCountsWithin15Percent(options);
}

TEST_F(ArmDaemon, ASlowEventsLineShowsAMetricBesideItsUsualValue) {
  EXPECT_EQ(SlowRecordsOfABusyThread({}).size(), kSlowEvents);
  int slow = 0;
  std::istringstream lines(readable_.str());
  for (std::string line; std::getline(lines, line);) {
    if (line.find("slow work") == std::string::npos) continue;
    ++slow;
    EXPECT_THAT(line, testing::HasSubstr("ipc 0.5 (usually 0.5)"));
  }
  EXPECT_EQ(slow, kSlowEvents);
}

}  // namespace
}  // namespace dwell::guest
