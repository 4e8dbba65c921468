// Tells a signal that was sent to the launcher alone from one that the program got too.
//
// A receiver cannot tell kill from killpg. So an idle process, the witness, sits in the process
// group beside the launcher and the program. Whatever reached it has reached the program: a signal
// to the group, from the terminal, or to every process of a service.
//
// It is a program of its own, with the watched program's arguments, so that `killall dwell` misses
// it and `pkill -f redis-server` does not. It also does what a killed or stopped launcher cannot.

#ifndef DWELL_CLI_RUN_WITNESS_H_
#define DWELL_CLI_RUN_WITNESS_H_

#include <string>
#include <vector>

#include "cli/run/witness_protocol.h"

namespace dwell::cli {

// If the witness cannot start, or dies, it has seen nothing.
class Witness {
 public:
  // Every signal must be blocked. `argv` is the program's.
  Witness(const std::string& file, pid_t program, std::vector<char*> argv);
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  pid_t pid() const { return pid_; }
  void NoteReaped() { pid_ = -1; }

  // Appends the signals that it has got since the last call.
  void Collect(std::vector<WitnessedSignal>& seen);

  // Until the next Collect, it continues a stopped launcher if the program runs or has ended.
  void WakeWithProgram() { Ask(WitnessRequest::kWake); }

 private:
  bool Ask(WitnessRequest::Kind kind);

  const pid_t program_;
  pid_t pid_ = -1;
  int socket_ = -1;
};

}  // namespace dwell::cli

#endif  // DWELL_CLI_RUN_WITNESS_H_
