#include "cli/run/signal_relay.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace dwell::cli {
namespace {

// A service manager signals a unit's processes one by one, and the launcher first.
constexpr std::chrono::milliseconds kTimeToReachWitness{50};

// A program that catches SIGTSTP may tidy up and then stop itself with SIGSTOP.
constexpr std::chrono::seconds kTimeToStop{2};

bool IsJobControlStop(int number) {
  return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

// The kernel discards a pending stop on SIGCONT, and the other way round.
bool Cancels(int later, int earlier) {
  return (later == SIGCONT && IsJobControlStop(earlier)) ||
         (earlier == SIGCONT && IsJobControlStop(later));
}

// Other codes keep something else where the sender would be.
pid_t SenderOf(const siginfo_t& info) {
  const bool is_sent =
      info.si_code == SI_USER || info.si_code == SI_QUEUE || info.si_code == SI_TKILL;
  return is_sent ? info.si_pid : 0;
}

}  // namespace

int SignalRelay::RunUntilProgramEnds() {
  for (;;) {
    int status = 0;
    int stopped_by = 0;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
      const bool ended = WIFEXITED(status) || WIFSIGNALED(status);
      if (child == witness_.pid() && ended) witness_.NoteReaped();
      if (child != program_) continue;
      if (ended) return status;
      stopped_by = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
    }
    Receive(/*block=*/stopped_by == 0 && held_.empty());
    PassOnHeld();
    if (stopped_by != 0) StopLikeProgram(stopped_by);
  }
}

void SignalRelay::Receive(bool block) {
  sigset_t all;
  sigfillset(&all);
  const timespec no_time{};
  for (siginfo_t info{}; sigtimedwait(&all, &info, block ? nullptr : &no_time) > 0; block = false) {
    const int number = info.si_signo;
    if (IsJobControlStop(number)) asked_to_stop_at_ = Clock::now();
    if (number == SIGCONT) asked_to_stop_at_.reset();
    const pid_t sender = SenderOf(info);
    if (number == SIGCHLD && info.si_code > 0) continue;
    if (sender == program_ || sender == witness_.pid() || sender == getpid()) continue;
    std::erase_if(held_, [&](const Held& held) { return Cancels(number, held.info.si_signo); });
    held_.push_back({info});
  }
}

void SignalRelay::DropWitnessed() {
  std::vector<WitnessedSignal> seen;
  witness_.Collect(seen);
  // The witness may have got a signal that came after the last look here.
  Receive(/*block=*/false);
  // Alone, the program would lead the group and could not leave it, so the group's signals are its.
  if (getpgrp() == getpid() && getpgid(program_) != getpid()) return;
  std::erase_if(held_, [&](const Held& held) {
    const auto match =
        std::ranges::find(seen, WitnessedSignal{held.info.si_signo, SenderOf(held.info)});
    if (match == seen.end()) return false;
    // Real-time signals queue. Two of any other may have reached the witness as one.
    if (held.info.si_signo >= SIGRTMIN) seen.erase(match);
    return true;
  });
}

void SignalRelay::PassOnHeld() {
  if (held_.empty()) return;
  DropWitnessed();
  if (held_.empty()) return;
  for (Held& held : held_) held.is_due = true;
  std::this_thread::sleep_for(kTimeToReachWitness);
  DropWitnessed();
  std::erase_if(held_, [&](const Held& held) {
    if (!held.is_due) return false;
    const siginfo_t& info = held.info;
    info.si_code == SI_QUEUE ? sigqueue(program_, info.si_signo, info.si_value)
                             : kill(program_, info.si_signo);
    return true;
  });
}

void SignalRelay::StopLikeProgram(int number) {
  const bool was_asked = asked_to_stop_at_ && Clock::now() - *asked_to_stop_at_ < kTimeToStop;
  if (!IsJobControlStop(number) && !was_asked) return;
  asked_to_stop_at_.reset();
  siginfo_t change{};
  waitid(P_PID, program_, &change, WCONTINUED | WEXITED | WNOHANG | WNOWAIT);
  if (change.si_pid != 0) return;  // It is no longer stopped.
  witness_.WakeWithProgram();
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  std::signal(number, SIG_DFL);
  std::raise(number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  sigprocmask(SIG_BLOCK, &only, nullptr);
}

}  // namespace dwell::cli
