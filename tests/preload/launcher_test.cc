// What starts `dwell run` cannot tell it from the program.

#include <csignal>

#include "tests/preload/under_run.h"

namespace dwell::test {
namespace {

using Launcher = UnderRun;

TEST_F(Launcher, WithExecTheProgramKeepsThePidAndIsLogged) {
  Child run({"dwell", "run", "--exec", "sh", "-c", "echo $$; exit 3"});
  const std::string pid = std::to_string(run.pid());
  EXPECT_THAT(run.Wait(), FieldsAre(3, pid + "\n", ""));
  Act(Scene("short_poll", {"--exec", "--threshold=250ms"}));
  EXPECT_TRUE(Eventually([] { return !Logged("slow").empty(); }));
}

TEST_F(Launcher, TheProgramInheritsItsNameSignalsAndDescriptorsAndHasNoChild) {
  WriteText("script", "#!/bin/sh\necho $0; cat <&5; exec plain-daemon inheritance");
  Out("chmod +x script && echo five >five");
  const std::string start = "exec 5<five <&- env --ignore-signal=HUP,CHLD --block-signal=USR1 ";
  const std::string alone = Out(start + "./script");
  EXPECT_THAT(alone, StartsWith("./script\nfive\n"));
  EXPECT_EQ(Out(start + "dwell run --quiet ./script"), alone);
  EXPECT_EQ(Out(start + "dwell run --exec ./script"), alone);
}

TEST_F(Launcher, APipeEndsWhenTheProgramClosesIt) {
  // The program waits for its reader to see the end.
  Out("mkfifo seen");
  for (const char* command :
       {"dwell run sh -c 'exec >&-; read x <seen || true'",
        "dwell run --exec sh -c 'exec >&-; read x <seen || true'",
        "dwell run sh -c 'exec 7>&-; read x <seen || true' 7>&1 >/dev/null",
        "dwell run --quiet sh -c 'exec >&- 2>&-; read x <seen || true' 2>&1"}) {
    EXPECT_EQ(Out(command + std::string(" | { timeout 30 cat; echo $?; : >seen; }")), "0\n")
        << command;
  }
  EXPECT_EQ(Out("{ timeout 30 yes; echo $? >seen; } | dwell run sh -c 'exec <&-; cat seen'"),
            std::to_string(128 + SIGPIPE) + "\n");
}

TEST_F(Launcher, ALogOnRedirectedStdoutStillGetsItsReport) {
  EXPECT_THAT(Dwell({"run", "--log=/dev/stdout", "plain-daemon", "early"}).err,
              HasSubstr("Delays are unknown"));
}

TEST_F(Launcher, AsPid1ItReapsOrphansAndPassesSignalsAndTheStatusOn) {
  const std::string container = "unshare --user --map-root-user --pid --kill-child --mount-proc ";
  if (const Finished tried = Sh(container + "true"); tried.code != 0)
    GTEST_SKIP() << "no pid namespace: " << tried.err;
  // A zombie keeps its folder in /proc.
  WriteText(
      "orphan",
      "pid=$(sh -c 'sleep 0 & echo $!'); while [ -e /proc/$pid ]; do sleep 0.01; done; exit 5");
  EXPECT_EQ(Sh("timeout -s KILL 30 " + container + "dwell run --quiet sh orphan").code, 5);

  Child run({"sh", "-c", "exec " + container + "dwell run --quiet sh -c 'echo; exec sleep 100'"});
  ASSERT_TRUE(Eventually([&] { return !run.out().empty(); }));
  const std::string outer = std::to_string(run.pid());
  const Finished children = Sh("cat /proc/" + outer + "/task/" + outer + "/children");
  if (children.out.empty()) GTEST_SKIP() << "the kernel does not list a process's children";
  kill(std::stoi(children.out), SIGTERM);
  EXPECT_EQ(run.Wait().code, 128 + SIGTERM);
}

TEST_F(Launcher, AProgramBuiltWithGccsAsanLoadsAndStillFindsFaults) {
  WriteText("faulty.c",
            "#include <poll.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
            "int main(int argc, char** argv) {\n"
            "  poll(0, 0, 1); char* byte = calloc(1, 1); write(1, byte, argc); free(byte); }");
  if (Sh("gcc -w -fsanitize=address faulty.c -o faulty && ASAN_OPTIONS=detect_leaks=0 ./faulty")
          .code != 0)
    GTEST_SKIP() << "GCC's ASan is not installed, or does not run here";
  const std::string run = "ASAN_OPTIONS=detect_leaks=0:symbolize=0:exitcode=9 dwell run --quiet ";
  EXPECT_THAT(Sh(run + "./faulty"), FieldsAre(0, SizeIs(1), ""));
  EXPECT_THAT(Sh(run + "--wrap=lock,alloc ./faulty"), FieldsAre(0, SizeIs(1), ""));
  EXPECT_THAT(Sh(run + "./faulty overflow"), FieldsAre(9, _, HasSubstr("heap-buffer-overflow")));
}

}  // namespace
}  // namespace dwell::test
