// What the launcher and its witness say to each other, over a socket that keeps message boundaries.

#ifndef DWELL_CLI_RUN_WITNESS_PROTOCOL_H_
#define DWELL_CLI_RUN_WITNESS_PROTOCOL_H_

#include <sys/types.h>

namespace dwell::cli {

struct WitnessRequest {
  enum Kind : int {
    kGuard,   // Kill the program if the launcher is killed.
    kReport,  // Send every signal so far, and then one with the number 0.
    kWake,    // The launcher is about to stop. Continue it once the program is no longer stopped.
  };

  Kind kind;
  pid_t program;
};

struct WitnessedSignal {
  int number;
  pid_t sender;  // 0 for the kernel, or for a process outside the pid namespace.

  bool operator==(const WitnessedSignal&) const = default;
};

}  // namespace dwell::cli

#endif  // DWELL_CLI_RUN_WITNESS_PROTOCOL_H_
