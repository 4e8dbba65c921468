// What the shim makes of a daemon's loop.

#include <csignal>

#include <sys/socket.h>

#include "tests/preload/under_run.h"

namespace dwell::test {
namespace {

using Turns = UnderRun;

std::map<std::string, int> CallsByBucket(const Json& slow) {
  std::map<std::string, int> calls;
  for (const auto& [name, bucket] : slow.at("buckets").items()) calls[name] = bucket.at("count");
  return calls;
}

TEST_F(Turns, EachCallGoesToItsBucketAndTheWorstNamesItsCaller) {
  Act(Scene("every_call"));
  const Json slow = OnlySlow();
  // Closing a socket counts as sending.
  EXPECT_THAT(
      CallsByBucket(slow),
      UnorderedElementsAre(Pair("send", 3), Pair("recv", 2), Pair("accept", 1), Pair("file_io", 3),
                           Pair("sync", 1), Pair("fork", 1), Pair("sleep", 2)));
  EXPECT_TRUE(slow.at("delay_us").is_null());
  const std::string line = Out("grep -n 'The worst call' $SRC/tests/preload/daemon/calls.c");
  EXPECT_THAT(Out("dwell hotspots dwell.jsonl"),
              HasSubstr("calls.c:" + line.substr(0, line.find(':'))));
}

TEST_F(Turns, AHandlersShortPollDoesNotCutItsTurn) {
  Act(Scene("short_poll"));
  // The one that parks keeps nobody waiting, so its time is left out.
  EXPECT_THAT(CallsByBucket(OnlySlow()), ElementsAre(Pair("poll", 1)));
}

TEST_F(Turns, IdleTimeIsNoCostInAnyKindOfWait) {
  Act(Scene("idle"));
  EXPECT_THAT(Logged("slow"), IsEmpty());
  EXPECT_THAT(Logged("stuck"), IsEmpty());
  EXPECT_GE(Logged("summary").back().at("count").get<int>(), 5 + 6 * 3 + 4);
}

TEST_F(Turns, LocksAndAllocationAreTimedOnlyOnRequest) {
  Act(Scene("lock_and_alloc", {"--threshold=100ms"}));
  EXPECT_THAT(CallsByBucket(Logged("slow").back()), IsEmpty());
  Act(Scene("lock_and_alloc", {"--threshold=100ms", "--wrap=lock,alloc"}));
  const Json slow = Logged("slow").back();
  EXPECT_THAT(CallsByBucket(slow), UnorderedElementsAre(Pair("lock", 1), Pair("alloc", 2)));
  EXPECT_EQ(slow.value("worst_bucket", ""), "lock");
}

TEST_F(Turns, AmongManyCheapCallsAllAreCountedAndOneLongOneIsFound) {
  Act(Scene("one_long_write"));
  const Json file_io = OnlySlow().at("buckets").at("file_io");
  EXPECT_GE(file_io.at("count").get<int>(), 100'000);
  EXPECT_GT(file_io.at("max_us").get<double>(), 500'000);
}

TEST_F(Turns, AnInheritedSocketIsASocket) {
  int ends[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  Out("dwell run --quiet --threshold=250ms plain-daemon stalls_that_write >&" +
      std::to_string(ends[0]));
  EXPECT_THAT(CallsByBucket(Logged("slow").back()), Contains(Key("send")));
  for (const int end : ends) close(end);
}

TEST_F(Turns, StuckRecordsAndTheControlSocketWorkAsWhenEmbedded) {
  Child run(Scene("hang", {"--socket=dwell.sock"}));
  ASSERT_TRUE(Eventually(
      [] { return !Logged("stuck").empty() && Logged("stuck").back().contains("bucket"); }));
  EXPECT_EQ(Logged("stuck").back().value("bucket", ""), "file_io");
  Out("dwell mode profile --socket dwell.sock");
  EXPECT_EQ(Json::parse(Out("dwell stats --json --socket dwell.sock")).value("mode", ""),
            "profile");
  EXPECT_EQ(run.End(SIGTERM).code, 128 + SIGTERM);
}

TEST_F(Turns, AShortReportFollowsTheExit) {
  const Finished ran = Dwell({"run", "--threshold", "250 ms", "--", "plain-daemon", "every_call"});
  EXPECT_EQ(ran.out, "");
  EXPECT_THAT(ran.err,
              AllOf(HasSubstr("blocked"), HasSubstr("sleep"), HasSubstr("outside the daemon")));
  EXPECT_THAT(Dwell({"run", "true"}).err, HasSubstr("true has not waited"));
}

}  // namespace
}  // namespace dwell::test
