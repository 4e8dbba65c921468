// dwell top, driven in a tmux server of the test's own.

#include <csignal>

#include "tests/live/harness.h"

namespace dwell::live {
namespace {

using namespace ::testing;

class TopInTmux : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    if (!IsInstalled("tmux")) GTEST_SKIP() << "tmux is not installed";
  }

  void TearDown() override {
    Tmux({"kill-server"});
    InFolder::TearDown();
  }

  static std::string Tmux(Words arguments) {
    arguments.insert(arguments.begin(), {"tmux", "-S", "tmux.sock", "-f", "/dev/null"});
    return Child(arguments).Wait().out;
  }

  static void StartTop() {
    Tmux({"new-session", "-d", "-x", "120", "-y", "30", "timeout", "--foreground", "100", "sh",
          "-c", "\"$0\" top --interval 100ms --timeout 500ms; echo exit $?; read -r _", "dwell"});
  }

  static AssertionResult Shows(const Matcher<std::string>& matcher) {
    std::string screen;
    if (Eventually([&] { return matcher.Matches(screen = Tmux({"capture-pane", "-p"})); })) {
      return AssertionSuccess();
    }
    return AssertionFailure() << "the screen is:\n" << screen;
  }

  // Keys are ignored while the daemon is slow to answer, as it can be on a loaded machine.
  static bool PressUntil(const std::string& key, const Daemon& daemon, const std::string& mode) {
    return Eventually([&] {
      if (daemon.StatsJson()["mode"] == mode) return true;
      Tmux({"send-keys", key});
      return false;
    });
  }
};

TEST_F(TopInTmux, ShowsFiguresTakesKeysAndFitsASmallWindow) {
  const Daemon daemon("dwell", "[[fault]]\nkind = 'sleep'\nat = 0\nevery = '1s'\nbucket = 'alloc'");
  StartTop();
  ASSERT_TRUE(Shows(AllOf(HasSubstr("LIVE"), HasSubstr("delay p50"),
                          ContainsRegex("enqueue +[1-9][^\n]* us [^\n]*send [0-9]+%"),
                          ContainsRegex("slow records:.*recv_request"))));
  ASSERT_TRUE(PressUntil("p", daemon, "profile"));
  ASSERT_TRUE(PressUntil("o", daemon, "off"));
  ASSERT_TRUE(Shows(AllOf(HasSubstr("OFF"), ContainsRegex("enqueue +off"))));
  ASSERT_TRUE(PressUntil("w", daemon, "watch"));

  Tmux({"resize-window", "-x", "36", "-y", "6"});
  ASSERT_TRUE(Shows(AllOf(StartsWith("LIVE"), HasSubstr("cost p99\n"), HasSubstr("enqueue"),
                          Not(HasSubstr("delay")))));
  Tmux({"send-keys", "Down", "j"});
  ASSERT_TRUE(Shows(AllOf(HasSubstr("send_comple~"), Not(HasSubstr("enqueue")))));
  Tmux({"resize-window", "-x", "2", "-y", "1"});
  ASSERT_TRUE(Shows(StartsWith("L")));
  Tmux({"resize-window", "-x", "80", "-y", "24"});
  Tmux({"send-keys", "q"});
  EXPECT_TRUE(Shows(HasSubstr("exit 0")));
}

TEST_F(TopInTmux, QuietStoppedAndDeadAllLookDifferent) {
  std::optional<Daemon> daemon(std::in_place, "dwell", "rate = 0.011");
  StartTop();
  ASSERT_TRUE(Shows(AllOf(StartsWith("QUIET"), HasSubstr("enqueue"))));
  daemon->Freeze();
  ASSERT_TRUE(Shows(AllOf(StartsWith("NO ANSWER"), Not(HasSubstr("enqueue")))));
  daemon->End(SIGKILL);
  ASSERT_TRUE(Shows(AllOf(StartsWith("DOWN  last seen"), HasSubstr("has died"))));
  daemon.emplace();
  EXPECT_TRUE(Shows(StartsWith("LIVE")));
}

}  // namespace
}  // namespace dwell::live
