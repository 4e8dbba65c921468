// One run of the observer, over all the processes that `dwell run` has started.

#ifndef DWELL_TELEMETRY_OUTSIDE_SERVICE_H_
#define DWELL_TELEMETRY_OUTSIDE_SERVICE_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "telemetry/outside/members.h"
#include "telemetry/outside/process_tree.h"
#include "telemetry/report/rate_limiter.h"

namespace dwell::outside {

class Service {
 public:
  // `options` have been checked, and their paths are absolute.
  absl::Status Start(const Options& options, std::string_view wrapped, Launch launch);

  std::string AddressText() const { return shared_->AddressText(); }
  // What the user should hear before the program starts.
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Returns when the last process has ended and the log is complete. `launcher` is the socket of
  // launcher_protocol.h, and `launchers_stderr` may be empty.
  void Run(internal::Descriptor launcher, internal::Descriptor launchers_stderr);

 private:
  void ShareSettings(std::string_view wrapped) const;
  Members::SocketNames OpenControlSocket();

  void Round();
  void Wait();
  void HearLauncher();
  void Take(const internal::ProcessNote& note);
  void TellOfUnmeasured(int pid, const std::string& program, const std::string& why);
  bool HasEnded();
  // Lets the launcher go, once the log has all that is known by now.
  void ReleaseLauncher();

  std::shared_ptr<const internal::RunSetup> setup_;
  std::unique_ptr<SharedSegment> shared_;
  std::shared_ptr<internal::RunState> state_;
  std::shared_ptr<internal::Observer> observer_;
  std::optional<Members> members_;
  std::optional<ProcessTree> tree_;
  std::vector<std::string> warnings_;
  internal::TokenBucket unmeasured_tokens_{/*burst=*/100, /*per_second=*/1};

  internal::Descriptor launcher_;
  internal::Descriptor launchers_stderr_;
  bool awaits_program_ = true;
  // Set while the launcher waits for the log.
  std::optional<std::chrono::steady_clock::time_point> release_by_;
};

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_SERVICE_H_
