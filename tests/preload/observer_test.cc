// The observer's process: what it says of a service's processes, and what happens when it fails.

#include <csignal>
#include <filesystem>

#include "tests/preload/under_run.h"

namespace dwell::test {
namespace {

class ObserverProcess : public UnderRun {
 protected:
  static int FirstNumberFrom(const Child& run) {
    EXPECT_TRUE(Eventually([&] { return run.out().find('\n') != std::string::npos; }));
    return std::stoi(run.out());
  }

  static bool IsAlive(int pid) {
    const std::string stat = ReadText("/proc/" + std::to_string(pid) + "/stat");
    return !stat.empty() && stat.find(") Z") == std::string::npos;
  }

  // Stops or kills the observer in the middle of a run.
  static void ExpectTheProgramToOutlast(int signal_number) {
    Child run({"dwell", "run", "--threshold=1ns", "plain-daemon", "name_observer"});
    const int observer = FirstNumberFrom(run);
    ASSERT_GT(observer, 0);
    kill(observer, signal_number);
    WriteText("enough", "");
    EXPECT_THAT(run.Wait(), FieldsAre(0, EndsWith("done\n"), HasSubstr("log is not complete")));
    if (signal_number == SIGSTOP) kill(observer, SIGCONT);
    EXPECT_TRUE(Eventually([&] { return !IsAlive(observer); }));
  }
};

TEST_F(ObserverProcess, AKilledDaemonLosesNothingAndItsLastTurnIsNamed) {
  for (const int signal_number : {SIGKILL, SIGTERM}) {
    std::filesystem::remove("dwell.jsonl");
    Child run(Scene("stall_then_hang"));
    ASSERT_TRUE(Eventually([] { return !Logged("stuck").empty(); }));
    kill(Logged("header").at(0).at("pid"), signal_number);
    EXPECT_EQ(run.Wait().code, 128 + signal_number);

    EXPECT_EQ(OnlySlow().value("worst_bucket", ""), "sleep");
    EXPECT_EQ(Logged("summary").back().at("count"), 6);
    const Json exit = Logged("exit").at(0);
    EXPECT_EQ(exit.at("how"), "killed");
    EXPECT_EQ(exit.at("signal"), signal_number);
    EXPECT_EQ(exit.at("open_events").at(0).at("bucket"), "sleep");
    EXPECT_GT(exit.at("open_events").at(0).at("cost_us").get<double>(), 250'000);
    EXPECT_THAT(RecordsIn(Out("dwell recover " + exit.value("dump", "")), "event"), SizeIs(6));
    EXPECT_THAT(Out("dwell report dwell.jsonl"), StartsWith("Findings\n  plain-daemon (pid"));
  }
}

TEST_F(ObserverProcess, AProcessThatNobodyWaitedForIsInTheReport) {
  Out("mkfifo gate");
  // A shell may reap a dead child after any command, so it is gone before the kill.
  Child run({"dwell", "run", "--threshold=250ms", "sh", "-c",
             "plain-daemon stall_then_hang & echo $!; exec cat gate"});
  const int daemon = FirstNumberFrom(run);
  ASSERT_TRUE(Eventually([] { return !Logged("stuck").empty(); }));
  kill(daemon, SIGKILL);
  Out("sleep 0.3");  // The observer must notice before the program ends.
  WriteText("gate", "\n");
  EXPECT_THAT(run.Wait().err, HasSubstr("stuck when its process ended"));
  EXPECT_EQ(Logged("exit").at(0).at("how"), "unknown");
}

TEST_F(ObserverProcess, OneSocketMergesTheWorkersAndEachEndIsLogged) {
  Child run(Scene("workers", {"--threshold=250ms", "--socket=dwell.sock"}));
  const int worker = FirstNumberFrom(run);
  ASSERT_TRUE(Eventually([] { return Logged("slow").size() == 2; }));
  const std::string workers_socket = "dwell." + std::to_string(worker) + ".sock";
  for (const std::string& socket : {std::string("dwell.sock"), workers_socket}) {
    const Json stats = Json::parse(Out("dwell stats --json --socket " + socket));
    EXPECT_THAT(stats.at("processes"), SizeIs(3));
    EXPECT_EQ(stats.at("events").at(0).at("slow"), 2);
  }
  WriteText("enough", "");
  EXPECT_EQ(run.Wait().code, 0);

  Words endings;
  for (const Json& exit : Logged("exit")) endings.push_back(exit.at("why"));
  EXPECT_THAT(endings, UnorderedElementsAre("exited with status 0", "exited with status 3",
                                            "killed by SIGKILL"));
  EXPECT_TRUE(Eventually([] { return Sh("ls dwell*.sock").code != 0; }));
}

TEST_F(ObserverProcess, AProgramAttachesAfterItsParentClosedEverythingAndChangedUser) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can change its user";
  const std::string shim = DWELL_SHIM_PATH;
  if (Sh("setpriv --reuid=65534 --clear-groups test -r " + shim).code != 0)
    GTEST_SKIP() << "another user cannot read " << shim;
  Act(Scene("change_user_and_exec"));
  EXPECT_EQ(OnlySlow().value("verdict", ""), "blocked");
  EXPECT_THAT(Logged("unmeasured"), IsEmpty());
}

TEST_F(ObserverProcess, AProcessThatLostTheShimOrTheAddressIsReportedAsUnmeasured) {
  for (const char* variable : {"LD_PRELOAD", "DWELL_OBSERVER"}) {
    std::filesystem::remove("dwell.jsonl");
    Child run({"dwell", "run", "--", "env", "-u", variable, "plain-daemon", "stalls"});
    ASSERT_TRUE(Eventually([] { return !Logged("unmeasured").empty(); }));
    EXPECT_THAT(Logged("unmeasured").at(0).value("why", ""), HasSubstr(variable));
    EXPECT_THAT(run.End(SIGTERM).err, HasSubstr("not measured"));
  }
}

TEST_F(ObserverProcess, IgnoresSigtermAndEndsWithTheLastProcess) {
  Child run(Scene("name_observer"));
  const int observer = FirstNumberFrom(run);
  ASSERT_GT(observer, 0);
  kill(observer, SIGTERM);
  WriteText("enough", "");
  EXPECT_THAT(run.Wait(), FieldsAre(0, EndsWith("done\n"), ""));
  EXPECT_GT(Logged("summary").back().at("count").get<int>(), 20'000);
  EXPECT_TRUE(Eventually([&] { return !IsAlive(observer); }));
}

TEST_F(ObserverProcess, EndsWhenTheLauncherIsKilled) {
  Child run(Scene("name_observer"));
  const int observer = FirstNumberFrom(run);
  run.End(SIGKILL);
  EXPECT_TRUE(Eventually([&] { return !IsAlive(observer); }));
}

TEST_F(ObserverProcess, ItsDeathLeavesTheProgramUntouched) { ExpectTheProgramToOutlast(SIGKILL); }

TEST_F(ObserverProcess, ItsHangLeavesTheProgramUntouched) { ExpectTheProgramToOutlast(SIGSTOP); }

TEST_F(ObserverProcess, OutlastsAProgramThatOverwritesTheSegment) {
  const int observer = std::stoi(Act(Scene("scribble")));
  EXPECT_TRUE(Eventually([&] { return !IsAlive(observer); }));
  EXPECT_THAT(Logged("exit"), Contains(Truly([](const Json& exit) {
                return exit.at("program") == "plain-daemon" && exit.at("how") == "exited";
              })));
}

TEST_F(ObserverProcess, IsNoChildOfAProgramThatIsPid1) {
  const std::string container = "unshare --user --map-root-user --pid --kill-child --mount-proc ";
  if (const Finished tried = Sh(container + "true"); tried.code != 0)
    GTEST_SKIP() << "no pid namespace: " << tried.err;
  EXPECT_EQ(Out(container + "dwell run --exec plain-daemon inheritance"),
            Out(container + "plain-daemon inheritance"));
}

}  // namespace
}  // namespace dwell::test
