// Faults of the host and of the log, with the shim in place of an embedding.

#include <sys/stat.h>

#include <csignal>

#include "tests/preload/under_run.h"
#include "tests/support/seccomp_filter.h"

namespace dwell::test {
namespace {

using ShimSafety = UnderRun;

TEST_F(ShimSafety, RunsOnTheMonotonicClockWithoutPerf) {
  WriteText("settings.toml", "threshold = '250ms'\nclock = 'monotonic'\npmu.enabled = false");
  Act(Scene("every_call", {"--settings=settings.toml"}));
  EXPECT_EQ(OnlySlow().value("worst_bucket", ""), "sleep");
}

TEST_F(ShimSafety, AHundredThreadsLeaveTheDaemonAllOfItsDescriptors) {
  EXPECT_EQ(Out("ulimit -n 64 && dwell run --quiet plain-daemon many_threads"),
            Out("ulimit -n 64 && plain-daemon many_threads"));
  EXPECT_GE(Logged("summary").back().at("count").get<int>(), 100);
}

TEST_F(ShimSafety, ShortThreadsAreAllCountedAndShareOneState) {
  Act(Scene("short_threads", {"--threshold=1ns"}));
  // The main thread's fifth turn ends at its first join.
  EXPECT_EQ(Logged("summary").back().at("count").get<int>(), 5 + 10'000);
  for (const Json& slow : Logged("slow")) EXPECT_LE(slow.at("thread_index").get<int>(), 1);
}

TEST_F(ShimSafety, ARefusedPerfIsNamedOnceForAllThreads) {
  if (!HasSeccompFilters()) GTEST_SKIP() << "this kernel has no seccomp filters";
  InChild([] {
    AllowOnly(CallsOfTheRedisUnit());
    const Finished ran = Child(Scene("four_loops", {"--exec"})).Wait();
    EXPECT_THAT(ran, FieldsAre(0, _, HasSubstr("refuses perf_event_open")));
    EXPECT_EQ(std::ranges::count(ran.err, '\n'), 1) << ran.err;
  });
  EXPECT_TRUE(Eventually([] { return !Logged("exit").empty(); }));
  EXPECT_GE(Logged("summary").back().at("count").get<int>(), 4);
}

TEST_F(ShimSafety, ReadersAndChangesOfModeLoseAndDoubleNoTurn) {
  Child run(Scene("four_loops_on_request", {"--threshold=10s", "--socket=dwell.sock"}));
  ASSERT_TRUE(Eventually([&] { return !run.out().empty(); }));
  Out("for i in 1 2 3 4 5 6 7 8 9 10; do "
      "dwell mode profile && dwell stats --window && dwell mode watch && dwell stats || exit; "
      "done");
  WriteText("enough", "");
  const Finished ran = run.Wait();
  // It prints how many turns its loops had. The main thread has five.
  EXPECT_EQ(Logged("summary").back().at("count").get<long>(),
            5 + std::stol(ran.out.substr(ran.out.find('\n'))));
}

TEST_F(ShimSafety, OneStallAmongManyTurnsIsTheExactMaximumAndOneIncident) {
  Act(Scene("storm"));
  const Json cost = Logged("summary").back().at("cost_us");
  EXPECT_NEAR(cost.at("max").get<double>(), OnlySlow().at("cost_us").get<double>(), 0.01);
  EXPECT_LT(cost.at("p99").get<double>(), 100'000);
}

TEST_F(ShimSafety, AStormIsBoundedAndKeepsItsWorst) {
  Act(Scene("storm", {"--threshold=1ns"}));
  const std::vector<Json> slow = Logged("slow");
  EXPECT_THAT(
      slow,
      Contains(Truly([](const Json& each) { return each.value("worst_bucket", "") == "sleep"; })));
  EXPECT_LT(slow.size(), 2000U);
  EXPECT_EQ(slow.size() + SumOf(Logged("loss"), "suppressed") + SumOf(Logged("loss"), "dropped"),
            Logged("summary").back().at("slow").get<std::size_t>());
}

TEST_F(ShimSafety, AFullDiskAnUnreadPipeOrAClosedStderrHarmsNothing) {
  Act(Scene("storm", {"--threshold=1ns", "--log=/dev/full"}));
  EXPECT_EQ(Out("mkfifo unread && exec 3<>unread && "
                "dwell run --quiet --threshold 1ns --log unread plain-daemon storm; echo $?"),
            "0\n");
  WriteText("settings.toml", "log.readable = true");
  EXPECT_EQ(Sh("{ dwell run --quiet --settings settings.toml plain-daemon every_call 2>&1; echo $? "
               ">&2; } | true")
                .err,
            "0\n");
}

TEST_F(ShimSafety, TheCapHoldsAcrossRestartsAndWritingGoesOnAfterAMove) {
  WriteText("settings.toml", "log.max_size = '256KiB'");
  for (int i = 0; i < 4; ++i) Act(Scene("storm", {"--threshold=1ns", "--settings=settings.toml"}));
  EXPECT_LE(std::stoi(Out("cat dwell*.jsonl | wc -c")), 256 << 10);

  Out("rm dwell*.jsonl");
  const Child run(Scene("stalls"));
  ASSERT_TRUE(Eventually([] { return !Logged("slow").empty(); }));
  Out("mv dwell.jsonl moved");
  EXPECT_TRUE(Eventually([] { return !Logged("slow").empty(); }));
}

}  // namespace
}  // namespace dwell::test
