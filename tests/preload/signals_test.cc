// Each signal reaches the program once, however it was sent, and job control works.

#include <fcntl.h>

#include <csignal>
#include <sstream>

#include "tests/preload/under_run.h"

namespace dwell::test {
namespace {

class Signals : public UnderRun {
 protected:
  void Begin(const Words& command = Scene("list_signals")) {
    run_.emplace(command);
    ASSERT_TRUE(Eventually([&] { return run_->out().ends_with('\n'); })) << run_->err();
    launcher_ = run_->pid();
    program_ = std::stoi(run_->out());
    expected_ = run_->out();
  }

  void ExpectArrival(int number, const std::string& value = "") {
    expected_ += std::to_string(number) + value + "\n";
    EXPECT_TRUE(Eventually([&] { return run_->out().size() >= expected_.size(); })) << number;
  }

  // The last signal goes through the launcher, behind any copy that it should not have made.
  void ExpectNoMore() {
    kill(launcher_, SIGRTMAX);
    EXPECT_THAT(run_->Wait(), FieldsAre(0, expected_, ""));
  }

  // The field of /proc/PID/stat that is `index` places after the name.
  static std::string StatField(pid_t process, int index) {
    const std::string text = Sh("cat /proc/" + std::to_string(process) + "/stat").out;
    std::istringstream fields(text.substr(text.rfind(')') + 1));
    std::string field;
    for (int i = 0; i <= index; ++i) fields >> field;
    return field;
  }
  static bool IsStopped(pid_t process) { return StatField(process, 0) == "T"; }

  // As a shell learns of it.
  int AwaitStop() const {
    int status = 0;
    waitpid(launcher_, &status, WUNTRACED);
    return WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
  }

  // Acts as a shell that runs the scene in the foreground. `type` gets the terminal's far end.
  void OnTerminal(const char* scene, const std::function<void(int)>& type) {
    const int keyboard = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (keyboard < 0 || unlockpt(keyboard) != 0) GTEST_SKIP() << "no pseudo-terminals";
    InChild([&] {
      setsid();
      const int terminal = open(ptsname(keyboard), O_RDWR | O_CLOEXEC);
      Begin(Scene(scene));
      ASSERT_EQ(tcsetpgrp(terminal, launcher_), 0);
      type(keyboard);
      ExpectNoMore();
    });
    close(keyboard);
  }

  static void Type(int keyboard, char key) { ASSERT_EQ(write(keyboard, &key, 1), 1); }

  std::optional<Child> run_;
  pid_t launcher_ = 0;
  pid_t program_ = 0;
  std::string expected_;
};

TEST_F(Signals, ToTheLauncherArriveOnceWithTheirValue) {
  Begin();
  for (const int number : {SIGTERM, SIGTERM, SIGHUP, SIGRTMIN}) {
    kill(launcher_, number);
    ExpectArrival(number);
  }
  sigqueue(launcher_, SIGUSR1, {.sival_int = 42});
  ExpectArrival(SIGUSR1, "=42");
  ExpectNoMore();
}

TEST_F(Signals, ToTheGroupArriveOnce) {
  Begin();
  // A copy of a real-time signal cannot hide by merging with the first.
  for (const int number : {SIGTERM, SIGTERM, SIGINT, SIGRTMIN, SIGRTMIN}) {
    killpg(launcher_, number);
    ExpectArrival(number);
  }
  ExpectNoMore();
}

TEST_F(Signals, ToEachProcessInTurnArriveOnce) {
  Begin();
  const std::string id = std::to_string(launcher_);
  std::istringstream children(Sh("cat /proc/" + id + "/task/" + id + "/children").out);
  if (children.str().empty()) GTEST_SKIP() << "the kernel does not list a process's children";
  run_->Freeze();  // So that the test does not depend on how soon it signals the others.
  kill(launcher_, SIGRTMIN);
  for (pid_t child = 0; children >> child;) kill(child, SIGRTMIN);
  ExpectArrival(SIGRTMIN);
  killpg(launcher_, SIGCONT);
  ExpectArrival(SIGCONT);
  ExpectNoMore();
}

TEST_F(Signals, ToTheGroupFollowAProgramThatMadeItsOwn) {
  Begin(Scene("list_signals_in_own_group"));
  killpg(launcher_, SIGTERM);
  ExpectArrival(SIGTERM);
  ExpectNoMore();
}

TEST_F(Signals, FromTheTerminalArriveOnceAndStopTheJob) {
  OnTerminal("list_signals", [&](int keyboard) {
    Type(keyboard, '\003');
    ExpectArrival(SIGINT);
    Type(keyboard, '\034');
    ExpectArrival(SIGQUIT);
    Type(keyboard, '\032');
    EXPECT_EQ(AwaitStop(), SIGTSTP);
    EXPECT_TRUE(IsStopped(program_));
    killpg(launcher_, SIGCONT);
    ExpectArrival(SIGCONT);
  });
}

TEST_F(Signals, AProgramThatCatchesTheStopKeyAndStopsItselfStopsTheJob) {
  OnTerminal("list_signals_and_stop_itself", [&](int keyboard) {
    Type(keyboard, '\032');
    ExpectArrival(SIGTSTP);
    EXPECT_EQ(AwaitStop(), SIGSTOP);
    killpg(launcher_, SIGCONT);
    ExpectArrival(SIGCONT);
  });
}

TEST_F(Signals, AHangUpThatOnlyTheSessionLeaderGetsIsPassedOn) {
  const int keyboard = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (keyboard < 0 || unlockpt(keyboard) != 0) GTEST_SKIP() << "no pseudo-terminals";
  Begin(Joined({"sh", "-c", "exec setsid --wait --ctty \"$@\" <\"$0\"", ptsname(keyboard)},
               Scene("list_signals")));
  launcher_ = std::stoi(StatField(program_, 1));
  close(keyboard);
  ExpectArrival(SIGHUP);
  ExpectArrival(SIGCONT);
  ExpectNoMore();
}

TEST_F(Signals, AStopOfTheProgramAloneStopsNothingElse) {
  Begin();
  kill(program_, SIGSTOP);
  ASSERT_TRUE(Eventually([&] { return IsStopped(program_); }));
  kill(launcher_, SIGCONT);
  ExpectArrival(SIGCONT);
  kill(program_, SIGSTOP);
  ASSERT_TRUE(Eventually([&] { return IsStopped(program_); }));
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_FALSE(IsStopped(launcher_));
  kill(program_, SIGCONT);
  ExpectArrival(SIGCONT);
  ExpectNoMore();
}

TEST_F(Signals, AStoppedJobGoesOnWhenEitherProcessIsContinued) {
  Begin();
  for (const pid_t process : {launcher_, program_}) {
    kill(process, SIGTSTP);
    EXPECT_EQ(AwaitStop(), SIGTSTP);
    kill(process, SIGCONT);
    ExpectArrival(SIGCONT);
  }
  ExpectNoMore();
}

TEST_F(Signals, KillingTheLauncherKillsTheProgram) {
  Begin();
  EXPECT_EQ(run_->End(SIGKILL).code, 128 + SIGKILL);
  EXPECT_TRUE(Eventually([&] { return Value(StatField(program_, 0), AnyOf("", "Z")); }));
}

}  // namespace
}  // namespace dwell::test
