// A service whose seccomp filter kills it on any call that is not listed.

#include "tests/support/run_fixture.h"
#include "tests/support/seccomp_filter.h"

namespace dwell::test {
namespace {

class HardenedUnit : public RealRun {
 protected:
  HardenedUnit() {
    LogToFile();
    options.limits.stop_deadline = 30s;
  }
  void SetUp() override {
    if (!HasSeccompFilters()) GTEST_SKIP() << "this kernel has no seccomp filters";
  }
};

TEST_F(HardenedUnit, AHostWithDefaultSettingsLivesAndIsToldWhatIsMissing) {
  InChild([&] {
    AllowOnly(CallsOfTheRedisUnit());
    Begin();
    SpinUntilStuck();
    Json slow = OnlySlow();
    EXPECT_EQ(slow["stacks_missing"], "forbidden");
    EXPECT_TRUE(slow["thread"]["cpu_us"].is_number()) << slow;
    EXPECT_THAT(readable->text(), HasSubstr("a seccomp filter refuses perf_event_open"));
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG | __WALL), -1) << "no child is left";
  });
}

TEST_F(HardenedUnit, APinnedHostLivesToo) {
  InChild([&] {
    const bool had_more_cpus = PinToOneCpu();
    AllowOnly(CallsOfTheRedisUnit());
    Begin();
    HandIn(30ms);
    EXPECT_EQ(OnlySlow()["event"], "request");
    EXPECT_EQ(Said("sched_setaffinity"), had_more_cpus);
  });
}

TEST_F(HardenedUnit, AFilterThatAllowsPerfKeepsCountersAndStacks) {
  if (!MayUsePerf()) GTEST_SKIP() << "this host refuses perf_event_open";
  options.pmu.events = {"alignment-faults"};  // No other source has it, and it needs no PMU.
  InChild([&] {
    std::vector<unsigned> calls = CallsOfTheRedisUnit();
    calls.push_back(SYS_perf_event_open);
    AllowOnly(calls);
    Begin();
    SpinUntilStuck();
    Json slow = OnlySlow();
    EXPECT_TRUE(slow["pmu"]["alignment-faults"].is_number()) << slow;
    EXPECT_FALSE(slow["stacks"]["samples"].empty()) << slow;
    EXPECT_FALSE(Said("perf_event_open"));
  });
}

}  // namespace
}  // namespace dwell::test
