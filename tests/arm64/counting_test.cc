#include <gmock/gmock.h>
#include <linux/perf_event.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <future>
#include <thread>

#include "dwell/pmu/region_profiler.h"
#include "dwell/pmu/sampler.h"
#include "tests/arm64/guest.h"

namespace dwell::guest {
namespace {

using pmu::Missing;
using pmu::UserReads;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kNobody = 65534;
// More than a sampler's own instructions at -O0, and far less than any loop here.
constexpr double kOverhead = 5000;

class CountingKernel final : public pmu::Kernel {
 public:
  int Read(int fd, std::span<std::uint64_t> words) noexcept override {
    ++reads;
    return Kernel::Read(fd, words);
  }

  int reads = 0;
};

class Arm : public GuestTest {
 protected:
  std::unique_ptr<pmu::Meter> Open(std::vector<std::string> events,
                                   UserReads reads = UserReads::kNever,
                                   std::vector<std::string> metrics = {}) {
    auto meter =
        pmu::Meter::Open({.events = std::move(events),
                          .metrics = std::move(metrics),
                          .catalog = {.kernel = &kernel_},
                          .user_reads = reads,
                          .on_notice = [this](auto text) { notices_.emplace_back(text); }});
    return std::move(meter).value();
  }

  static pmu::Sample Measure(pmu::Meter& meter, std::uint64_t turns) {
    const pmu::Sampler sampler(meter);
    Spin(turns);
    return sampler.Read();
  }

  // The least of a few, since a page fault or a retried read repeats some instructions.
  static std::uint64_t Count(pmu::Meter& meter, std::uint64_t turns) {
    std::uint64_t least = UINT64_MAX;
    for (int i = 0; i < 3; ++i) {
      const pmu::Value value = Measure(meter, turns).counters[0];
      EXPECT_TRUE(value.exact());
      least = std::min(least, value.count);
    }
    return least;
  }

  static void InChild(const std::function<void()>& checks) {
    std::fflush(stdout);
    const int pid = fork();
    if (pid == 0) {
      checks();
      std::fflush(stdout);
      _exit(HasFailure() ? 1 : 0);
    }
    int status = -1;
    waitpid(pid, &status, 0);
    EXPECT_EQ(status, 0);
  }

  CountingKernel kernel_;
  std::vector<std::string> notices_;
};

TEST_F(Arm, CountsKnownLoopsExactly) {
  for (const char* name : {"instructions:u", "r8:u", "cpu/event=0x8/u", "inst_retired:u"}) {
    const auto meter = Open({name});
    const std::uint64_t base = Count(*meter, 1);
    EXPECT_LT(base, kOverhead) << name;
    for (const std::uint64_t turns : {10, 1000, 100'000}) {
      EXPECT_EQ(Count(*meter, 1 + turns) - base, 2 * turns) << name;
    }
  }
}

TEST_F(Arm, TheDefaultSetGivesIpcAndSaysWhatIsMissing) {
  const pmu::Sample sample = Measure(*Open({}), 5'000'000);
  EXPECT_TRUE(sample.counter("instructions").exact());
  EXPECT_NEAR(sample.metric("ipc").value.value_or(0), 0.5, 0.001);
  EXPECT_NEAR(sample.metric("cpi").value.value_or(0), 2, 0.004);
  EXPECT_NEAR(sample.counter("task-clock").count, 20e6, 1e6);
  EXPECT_EQ(sample.counter("LLC-loads").missing, Missing::kUnsupported);
  EXPECT_EQ(sample.metric("llc_miss_rate").value, std::nullopt);
  EXPECT_THAT(notices_, ElementsAre(HasSubstr("no such event")));
}

TEST_F(Arm, TheCpuIdIsTheMidr) { EXPECT_EQ(pmu::Catalog::Load()->cpu(), "0x00000000410fd0c0"); }

TEST_F(Arm, AnOversizedGroupIsSplitAndMultiplexedWithinTwoPercent) {
  std::vector<pmu::EventSpec> events(12, *pmu::ParseEvent("instructions:u"));
  for (pmu::EventSpec& event : events) event.cluster = 1;  // Twelve, on seven counters.
  const pmu::CounterPlan plan = pmu::CounterPlan::Make(events).value();
  EXPECT_EQ(plan.groups().size(), 2);
  pmu::CounterSet set;
  set.Open(plan);
  pmu::Reading before;
  pmu::Reading after;
  set.Read(before);
  Spin(50'000'000);
  set.Read(after);
  for (std::size_t i = 0; i < events.size(); ++i) {
    const pmu::Value value = set.Between(before, after, i);
    EXPECT_NEAR(value.running_share, 0.5, 0.1);
    EXPECT_NEAR(value.count, 1e8, 2e6);
  }
}

TEST_F(Arm, AnotherThreadIsCountedAlone) {
  const pmu::CounterPlan plan =
      pmu::CounterPlan::Make({*pmu::ParseEvent("instructions:u")}).value();
  std::promise<int> tid;
  std::promise<void> opened;
  std::thread thread([&] {
    tid.set_value(gettid());
    opened.get_future().wait();
    Spin(5'000'000);
  });
  pmu::CounterSet set;
  set.OpenForThread(plan, tid.get_future().get());
  pmu::Reading before;
  pmu::Reading after;
  set.Read(before);
  opened.set_value();
  Spin(1'000'000);
  thread.join();
  set.Read(after);
  EXPECT_NEAR(plan.Between(before, after, 0).count, 1e7, 1e5);
}

TEST_F(Arm, UserReadsAreExactAndMakeNoSystemCall) {
  SetSysctl("perf_user_access", 1);
  const auto meter = Open({"instructions:u", "cycles:u"}, UserReads::kAlways, {});
  kernel_.reads = 0;
  const std::uint64_t base = Count(*meter, 1);
  EXPECT_EQ(Count(*meter, 100'001) - base, 200'000);
  EXPECT_NEAR(Measure(*meter, 1'000'000).counter("cycles:u").count, 4e6, 2 * kOverhead);
  EXPECT_EQ(kernel_.reads, 0);
}

TEST_F(Arm, UserReadsFallBackWhileTheSysctlIsOff) {
  const auto meter = Open({"instructions:u"}, UserReads::kAlways);
  kernel_.reads = 0;
  EXPECT_NEAR(Count(*meter, 100'000), 200'000, kOverhead);
  EXPECT_EQ(kernel_.reads, 6);
}

TEST_F(Arm, UserReadsSurviveTheWrapOfA32BitCounter) {
  SetSysctl("perf_user_access", 1);
  const auto meter = Open({"cycles:u"}, UserReads::kAlways);
  pmu::RegionProfiler profiler(*meter);
  // The kernel starts a counter 2^31 below its wrap, and a turn is four cycles.
  for (int i = 0; i < 12; ++i) {
    const pmu::RegionProfiler::Scope scope(profiler, "loop");
    Spin(50'000'000);
  }
  const pmu::Statistics cycles = profiler.Read().at(0).counters[0];
  EXPECT_EQ(cycles.samples, 12);
  EXPECT_NEAR(cycles.min, 2e8, 2e5);
  EXPECT_NEAR(cycles.max, 2e8, 2e5);
}

TEST_F(Arm, UserReadsOfMultiplexedGroupsAreScaled) {
  SetSysctl("perf_user_access", 1);
  const std::vector<pmu::EventSpec> events(12, *pmu::ParseEvent("instructions:u"));
  const pmu::CounterPlan plan = pmu::CounterPlan::Make(events, kernel_, UserReads::kAlways).value();
  pmu::CounterSet set;
  set.Open(plan);
  pmu::Reading before;
  pmu::Reading after;
  kernel_.reads = 0;
  set.Read(before);
  Spin(50'000'000);
  set.Read(after);
  EXPECT_LT(kernel_.reads, 2 * plan.groups().size());
  for (std::size_t i = 0; i < events.size(); ++i) {
    EXPECT_FALSE(set.Between(before, after, i).exact());
    EXPECT_NEAR(set.Between(before, after, i).count, 1e8, 2e6);
  }
}

TEST_F(Arm, RegionsNest) {
  const auto meter = Open({"instructions:u"});
  pmu::RegionProfiler profiler(*meter);
  for (int round = 0; round < 2; ++round) {
    profiler.ReadAndReset();  // The first round allocates.
    const pmu::RegionProfiler::Scope outer(profiler, "outer");
    Spin(1'000'000);
    for (const std::uint64_t turns : {100'000, 300'000}) {
      const pmu::RegionProfiler::Scope inner(profiler, "inner");
      Spin(turns);
    }
  }
  const std::vector<pmu::RegionResult> results = profiler.Read();
  const pmu::Statistics& inner = results.at(0).counters[0];
  EXPECT_EQ(inner.samples, 2);
  EXPECT_EQ(inner.max - inner.min, 400'000);
  EXPECT_NEAR(inner.total, 800'000, 2 * kOverhead);
  EXPECT_NEAR(results.at(1).counters[0].total - inner.total, 2'000'000, 4 * kOverhead);
}

TEST_F(Arm, AForkedChildCountsItselfAndLeavesItsParentAlone) {
  SetSysctl("perf_user_access", 1);
  for (const UserReads reads : {UserReads::kNever, UserReads::kAlways}) {
    const auto meter = Open({"instructions:u"}, reads);
    const pmu::Sampler across(*meter);
    InChild([&] {
      EXPECT_EQ(across.Read().counters[0].missing, Missing::kNotRead);
      EXPECT_NEAR(Count(*meter, 5'000'000), 1e7, kOverhead);
      EXPECT_EQ(across.Read().counters[0].missing, Missing::kNotRead);
    });
    Spin(1'000'000);
    EXPECT_NEAR(across.Read().counters[0].count, 2e6, 1e5);
  }
}

TEST_F(Arm, AnUnprivilegedUserCountsUserSpace) {
  SetSysctl("perf_event_paranoid", 2);
  InChild([this] {
    ASSERT_EQ(setuid(kNobody), 0);
    const auto meter = Open({"instructions", "context-switches"});
    EXPECT_TRUE(meter->plan().entries()[0].user_only);
    EXPECT_EQ(Count(*meter, 100'001) - Count(*meter, 1), 200'000);
    EXPECT_EQ(Measure(*meter, 1).counters[1].missing, Missing::kNeedsKernel);
  });
}

TEST_F(Arm, AnUnprivilegedUserAtDebiansDefaultIsToldTheLevel) {
  InChild([this] {
    ASSERT_EQ(setuid(kNobody), 0);
    const pmu::Sample sample = Measure(*Open({}), 1'000'000);
    EXPECT_NEAR(sample.elapsed.count(), 4e6, 4e5);
    EXPECT_EQ(sample.counter("task-clock").missing, Missing::kParanoid);
    EXPECT_THAT(notices_, ElementsAre(HasSubstr("perf_event_paranoid is 3")));
  });
}

class ArmWithoutPmu : public Arm {};

TEST_F(ArmWithoutPmu, TimingGoesOnAfterOneNotice) {
  if (!BootedWithoutPmu()) GTEST_SKIP() << "it is for the boot with pmu=off";
  const pmu::Sample sample = Measure(*Open({}), 1'000'000);
  EXPECT_NEAR(sample.elapsed.count(), 4e6, 4e5);
  EXPECT_NEAR(sample.counter("task-clock").count, 4e6, 4e5);
  EXPECT_EQ(sample.counter("cycles").missing, Missing::kNoPmu);
  EXPECT_EQ(sample.metric("ipc").value, std::nullopt);
  EXPECT_THAT(notices_, ElementsAre(HasSubstr("no hardware PMU")));
}

}  // namespace
}  // namespace dwell::guest
