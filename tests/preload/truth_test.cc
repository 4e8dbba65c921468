// Under `dwell run`: what is idleness and what is a stall, and time that no turn holds.

#include "tests/preload/under_run.h"

namespace dwell::test {
namespace {

using Truth = UnderRun;

std::vector<std::string> WorstBuckets(const std::vector<Json>& slow) {
  std::vector<std::string> buckets;
  for (const Json& record : slow) {
    EXPECT_EQ(record.at("verdict"), "blocked");
    buckets.push_back(record.value("worst_bucket", ""));
  }
  return buckets;
}

TEST_F(Truth, AParkThatKeepsNobodyWaitingIsIdleAndLeavesTheStatistics) {
  Act(Scene("park_idle", {"--threshold=100ms"}));
  EXPECT_THAT(Logged("slow"), IsEmpty());
  EXPECT_THAT(Logged("stuck"), IsEmpty());
  EXPECT_EQ(Sh("dwell report dwell.jsonl --max-slow 0 --max-p99 100ms").code, 0);
}

TEST_F(Truth, AParkBetweenARequestAndItsAnswerIsAStall) {
  Act(Scene("park_before_answer"));
  EXPECT_THAT(WorstBuckets(Logged("slow")), ElementsAre("wait", "wait", "wait", "recv", "poll"));
}

TEST_F(Truth, AParkWithWorkReadyIsAStall) {
  Act(Scene("park_with_work_ready"));
  if (Logged("summary").back().at("interval").contains("unmeasured_us"))
    GTEST_SKIP() << "the observer may not copy the daemon's descriptors here";
  EXPECT_THAT(WorstBuckets(Logged("slow")), ElementsAre("wait", "wait", "wait", "recv", "poll"));
}

TEST_F(Truth, ALoopThatNeverCatchesUpIsABacklogAndOneThatPollsIsNot) {
  Act(Scene("busy_poll"));
  EXPECT_THAT(Logged("backlog"), IsEmpty());
  Act(Scene("backlog"));
  // A busy machine cuts it up, by making a turn or a wait slow, and the short pieces are lost.
  double length_us = 0;
  for (const Json& backlog : Logged("backlog"))
    length_us += backlog.at("ended") ? backlog.at("length_us").get<double>() : 0;
  EXPECT_GT(length_us, 20'000);
  EXPECT_THAT(Out("dwell report dwell.jsonl"), HasSubstr("the daemon did not catch up"));
}

TEST_F(Truth, AFreezeIsAnIncidentOnlyIfWorkWasWaiting) {
  Act(Scene("frozen_twice"));
  const Json slow = OnlySlow();
  EXPECT_EQ(slow.at("verdict"), "paused");
  EXPECT_EQ(slow.at("delay_cause"), "paused");
  EXPECT_GT(slow.at("delay_us").get<double>(), 400'000);
  EXPECT_EQ(Sh("dwell report dwell.jsonl --max-slow 0").code, 3);
}

TEST_F(Truth, AProgramThatCannotBeSeenIsNamedAtTheStart) {
  WriteText("ring.c", "int io_uring_queue_init(void) { return 0; }");
  WriteText("main.c",
            "#include <unistd.h>\nint io_uring_queue_init(void);\n"
            "int main(void) { io_uring_queue_init(); return pause(); }");
  Out("cc -shared -o liburing.so ring.c && cc -o ring main.c -L. -luring -Wl,-rpath,$PWD");
  const Child run({"dwell", "run", "./ring"});
  EXPECT_TRUE(Eventually([&] { return Value(run.err(), HasSubstr("io_uring")); }));
}

}  // namespace
}  // namespace dwell::test
