#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

class Verdicts : public FakeRun {
 protected:
  // The record of an event that stalls in alloc, after ten ordinary ones.
  Json Stall(const std::function<void()>& stall) {
    Begin();
    for (int i = 0; i <= 10; ++i) {
      Poll();
      const Event event(profile, kRequest);
      host.Spin(100us);
      const Cost cost(kAlloc);
      i < 10 ? host.Spin(400ns) : stall();
    }
    Poll();
    return OnlySlow();
  }

  void Serve(Tick ready_at, std::chrono::nanoseconds cost) {
    if (Now() < ready_at) host.Block(std::chrono::nanoseconds(ready_at - Now()));
    const Event event(profile, kRequest, ready_at);
    host.Spin(cost);
  }
};

TEST_F(Verdicts, BlockedNamesItsBucketItsWaitAndWhatIsUsual) {
  host.files = {{"/proc/self/task/815/stat", "815 (a b) S 1"},
                {"/proc/self/task/815/wchan", "futex_wait_queue"}};
  Json slow = Stall([&] {
    host.Block(30ms);
    Poll();
  });
  EXPECT_EQ(slow["verdict"], "blocked");
  EXPECT_THAT(
      slow["why"].get<std::string>(),
      testing::MatchesRegex(R"(blocked 30.0 ms of 30.1 ms in alloc \(verdict_test.cc:[0-9]+\), )"
                            "waiting on a futex; alloc usually takes 0.40 us"));
  Json thread = slow["thread"];
  EXPECT_NEAR(thread["cpu_us"].get<double>() + thread["runqueue_us"].get<double>() +
                  thread["blocked_us"].get<double>(),
              30100, 0.01);
  EXPECT_EQ(thread["voluntary_switches"], 1);
  EXPECT_EQ(slow["recent"].size(), 8U);
  EXPECT_NEAR(slow["typical"]["cost_us"]["p50"].get<double>(), 100.4, 1);
}

TEST_F(Verdicts, Cpu) {
  EXPECT_EQ(Stall([&] { host.Spin(30ms); })["verdict"], "cpu");
}

TEST_F(Verdicts, Preempted) {
  EXPECT_EQ(Stall([&] { host.WaitForCpu(30ms); })["verdict"], "preempted");
}

TEST_F(Verdicts, PageFaults) {
  EXPECT_EQ(Stall([&] { host.Fault(30ms, 20'000); })["verdict"], "page_faults");
}

TEST_F(Verdicts, TimeThatNothingAccountsForIsAPause) {
  EXPECT_EQ(Stall([&] { host.Pass(30ms); })["verdict"], "paused");
}

TEST_F(Verdicts, ThreeEqualCausesAreAllListed) {
  const auto stall = [&] {
    host.Spin(10ms);
    host.Block(10ms);
    host.WaitForCpu(10ms);
  };
  EXPECT_EQ(Stall(stall)["causes"].size(), 3U);
}

TEST_F(Verdicts, WithoutSchedstatItsFieldsAreNullAndSwitchesDecide) {
  host.has_schedstat = false;
  Json slow = Stall([&] { host.Block(30ms); });
  EXPECT_EQ(slow["thread"]["runqueue_us"], nullptr);
  EXPECT_EQ(slow["thread_missing"], "no_schedstat");
  EXPECT_EQ(slow["evidence"]["throttled_us"], nullptr);
  EXPECT_EQ(slow["verdict"], "blocked");
}

TEST_F(Verdicts, ThrottledByAParentInCgroupV2) {
  host.files = {
      {"/proc/self/cgroup", "0::/pod/mq\n"},
      {"/proc/self/mountinfo", "35 24 0:30 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw\n"},
      {"/sys/fs/cgroup/pod/mq/cpu.stat", "usage_usec 5\nnr_periods 0\nthrottled_usec 0\n"},
      {"/sys/fs/cgroup/pod/cpu.stat", "nr_periods 7\nnr_throttled 1\nthrottled_usec 1000\n"}};
  Json slow = Stall([&] {
    host.WaitForCpu(30ms);
    host.files["/sys/fs/cgroup/pod/cpu.stat"] =
        "nr_periods 8\nnr_throttled 2\nthrottled_usec 30000\n";
  });
  EXPECT_EQ(slow["verdict"], "throttled");
  EXPECT_EQ(slow["evidence"]["throttled_us"], 29000);
}

TEST_F(Verdicts, ThrottledInAContainerInCgroupV1) {
  const std::string stat = "/sys/fs/cgroup/cpu,cpuacct/cpu.stat";
  host.files = {
      {"/proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/ab\n0::/\n"},
      {"/proc/self/mountinfo",
       "40 35 0:33 /docker/ab /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"},
      {stat, "nr_periods 7\nnr_throttled 0\nthrottled_time 0\n"}};
  const auto stall = [&] {
    host.WaitForCpu(30ms);
    host.files[stat] = "nr_periods 8\nnr_throttled 1\nthrottled_time 29000000\n";
  };
  EXPECT_EQ(Stall(stall)["verdict"], "throttled");
}

TEST_F(Verdicts, OneStallAmongSteadyArrivalsIsOneIncidentThatPercentilesShow) {
  Begin();
  const Tick start = Now();
  for (int i = 0; i < 1000; ++i, Poll()) Serve(start + ToTicks(i * 1ms), i == 500 ? 100ms : 1us);
  const EventStats stats = StatsOf("request");
  EXPECT_NEAR(*stats.delay.PercentileUs(99), 90'000, 2000);
  EXPECT_GT(*stats.delay.PercentileUs(91), 5000);
  EXPECT_EQ(*stats.delay.PercentileUs(89), 0);

  std::vector<Json> slow = Records("slow");
  EXPECT_EQ(slow.at(0)["verdict"], "cpu");
  std::vector<Json> late = Written("victims");
  EXPECT_EQ(slow.size() + SumOf(late, "count"), stats.slow);
  late.insert(late.end(), slow.begin() + 1, slow.end());
  for (Json& record : late) {
    EXPECT_EQ(record["delay_cause"], "behind_event");
    EXPECT_EQ(record["culprit"]["seq"], slow[0]["seq"]);
    EXPECT_EQ(record["wave_us"], 100'000);
  }
}

TEST_F(Verdicts, LateBecauseItsThreadWaitedForACpu) {
  Begin();
  Work(1us);
  const Tick ready_at = Now();
  host.WaitForCpu(30ms);
  Serve(ready_at, 1us);
  Json slow = OnlySlow();
  EXPECT_EQ(slow["verdict"], "queued");
  EXPECT_EQ(slow["delay_cause"], "runqueue");
}

TEST_F(Verdicts, LateInABacklog) {
  Begin();
  const Tick ready_at = Now();
  for (int i = 0; i < 21; ++i) Serve(ready_at, 1ms);
  EXPECT_EQ(OnlySlow()["delay_cause"], "backlog");
}

TEST_F(Verdicts, AStuckEventIsReportedLessAndLessOftenAndLinked) {
  Json slow = Stall([&] {
    for (int i = 0; i < 200; ++i, Poll()) host.Block(5ms);
  });
  std::vector<Json> stuck = Written("stuck");
  ASSERT_EQ(stuck.size(), 4U);
  EXPECT_EQ(stuck[0]["age_us"], 80'100);
  EXPECT_GE(stuck[3]["age_us"], 640'000);
  EXPECT_EQ(stuck[0]["bucket"], "alloc");
  EXPECT_EQ(stuck[0]["seq"], slow["seq"]);
  EXPECT_EQ(slow["stuck"]["records"], 4);
}

}  // namespace
}  // namespace dwell::test
