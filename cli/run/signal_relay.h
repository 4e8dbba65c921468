// Makes the launcher stand in for the program: a signal to either arrives once, and the launcher
// stops when job control stops the program. Every signal must be blocked.

#ifndef DWELL_CLI_RUN_SIGNAL_RELAY_H_
#define DWELL_CLI_RUN_SIGNAL_RELAY_H_

#include <chrono>
#include <csignal>
#include <optional>
#include <vector>

#include "cli/run/witness.h"

namespace dwell::cli {

class SignalRelay {
 public:
  SignalRelay(pid_t program, Witness& witness) : program_(program), witness_(witness) {}

  // Returns waitpid's status. It reaps every other child too, as pid 1 must.
  int RunUntilProgramEnds();

 private:
  using Clock = std::chrono::steady_clock;

  struct Held {
    siginfo_t info;
    bool is_due = false;  // It has had its time to reach the witness.
  };

  // Moves the pending signals to `held_`. With `block`, it waits for one, which may be a SIGCHLD.
  void Receive(bool block);
  void DropWitnessed();
  void PassOnHeld();
  void StopLikeProgram(int number);

  const pid_t program_;
  Witness& witness_;
  std::vector<Held> held_;  // Oldest first.
  std::optional<Clock::time_point> asked_to_stop_at_;
};

}  // namespace dwell::cli

#endif  // DWELL_CLI_RUN_SIGNAL_RELAY_H_
