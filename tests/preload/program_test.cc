// The daemon behaves as it does without dwell.

#include <csignal>
#include <set>

#include "tests/preload/under_run.h"

namespace dwell::test {
namespace {

using Program = UnderRun;

TEST_F(Program, SeesTheSameErrnoDescriptorsSignalsAndCancellation) {
  for (const char* scene : {"observe", "cancel"}) {
    const std::string alone = Act({"plain-daemon", scene});
    EXPECT_THAT(alone, AnyOf(HasSubstr("interrupted wait: -1"), HasSubstr("cancelled: 1")));
    EXPECT_EQ(Act(Scene(scene)), alone);
    EXPECT_EQ(Act(Scene(scene, {"--wrap=lock,alloc", "--mode=profile"})), alone);
  }
}

TEST_F(Program, PassesAllSevenArgumentsToGetnameinfo) {
  EXPECT_EQ(Act(Scene("numeric_name")), "0 127.0.0.1 80\n");
}

TEST_F(Program, KeepsItsExitStatusOrItsSignal) {
  EXPECT_EQ(Child(Scene("exit_while_threads_loop")).Wait().code, 7);
  EXPECT_THAT(Logged("slow"), Not(IsEmpty()));
  EXPECT_EQ(Child(Scene("crash")).Wait().code, 128 + SIGUSR1);
}

TEST_F(Program, EndsWithItsLastThread) {
  Act(Scene("main_thread_leaves"));
  EXPECT_THAT(Logged("slow"), SizeIs(1));
}

TEST_F(Program, ChildrenRepeatNothingAndOneThatLoopsHasItsOwnRun) {
  Act(Scene("forks"));
  std::set<std::string> runs;
  for (const Json& slow : Logged("slow")) {
    if (slow.value("worst_bucket", "") != "sleep") continue;
    EXPECT_TRUE(runs.insert(slow.at("run")).second);
  }
  EXPECT_THAT(runs, SizeIs(2));
  EXPECT_THAT(Logged("header"), SizeIs(2));
}

TEST_F(Program, NeverHasADescriptorThatItReusedWrittenOrClosed) {
  WriteText("settings.toml", "pmu.enabled = false");
  Act(Scene("reuse_descriptors", {"--threshold=250ms", "--settings=settings.toml"}));
  EXPECT_EQ(ReadText("precious"), "");
  EXPECT_THAT(Logged("slow"), SizeIs(2));
}

TEST_F(Program, IsStillLoggedAfterItDaemonisesClosesEverythingAndDropsRoot) {
  Act(Scene("daemonise"));
  ASSERT_TRUE(Eventually([] { return !Logged("slow").empty(); }));
  EXPECT_EQ(OnlySlow().value("verdict", ""), "blocked");
}

TEST_F(Program, ThatCannotBePreloadedIsRefusedWithTheCause) {
  Out("cp /bin/true setuid && chmod u+s setuid");
  EXPECT_THAT(Dwell({"run", "./setuid"}), FieldsAre(1, "", HasSubstr("./setuid is setuid")));
  EXPECT_THAT(Dwell({"run", "absent"}), FieldsAre(127, "", HasSubstr("absent")));
  EXPECT_THAT(Dwell({"run", "--log=no/such.jsonl", "true"}),
              FieldsAre(1, "", HasSubstr("no/such.jsonl")));
  if (Sh("echo 'int main() {}' | cc -static -x c - -o static").code != 0)
    GTEST_SKIP() << "no static libc";
  EXPECT_THAT(Dwell({"run", "./static"}), FieldsAre(1, "", HasSubstr("statically linked")));
}

}  // namespace
}  // namespace dwell::test
