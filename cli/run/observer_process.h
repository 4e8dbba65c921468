// The launcher's side of the observer's process. telemetry/outside/launcher_protocol.h has what
// they say to each other.

#ifndef DWELL_CLI_RUN_OBSERVER_PROCESS_H_
#define DWELL_CLI_RUN_OBSERVER_PROCESS_H_

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

namespace dwell::cli {

// If the observer cannot start, or dies, or hangs, each of these returns all the same.
class ObserverProcess {
 public:
  // Starts it with this process's variables. `will_exec` says that this process is about to become
  // the program, whose `wait` must never see the observer.
  // With `may_warn`, it says on stderr if it finds a loop that it cannot see, while this process
  // lives.
  ObserverProcess(const std::string& file, const std::string& log, bool will_exec, bool may_warn);
  ObserverProcess(const ObserverProcess&) = delete;
  ~ObserverProcess();

  // Empty if it has not started.
  const std::string& address() const { return address_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  void TellOfStart(pid_t program) const;
  // Returns whether the log was complete within `patience`.
  bool TellOfEnd(pid_t program, int wait_status, std::chrono::nanoseconds patience) const;

 private:
  bool WaitForMessage(std::chrono::nanoseconds patience) const;

  int socket_ = -1;
  std::string address_;
  std::vector<std::string> warnings_;
};

}  // namespace dwell::cli

#endif  // DWELL_CLI_RUN_OBSERVER_PROCESS_H_
