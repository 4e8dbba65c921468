#include <fcntl.h>
#include <pthread.h>

#include <cstdlib>

#include "dwell/dwell.h"
#include "telemetry/preload/observer_address.h"
#include "telemetry/run/embedding.h"
#include "telemetry/settings/settings.h"

namespace dwell {
namespace {

// A cancellation in the middle of Start or Stop would unwind through a half-built run.
class DeferCancellation {
 public:
  DeferCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state_); }
  DeferCancellation(const DeferCancellation&) = delete;
  ~DeferCancellation() { pthread_setcancelstate(state_, nullptr); }

 private:
  int state_ = 0;
};

void CallSafely(void (internal::Embedding::*step)()) noexcept {
  // The host's logger runs on one of dwell's threads, and may well call exit.
  if (internal::OnBackgroundThread()) return;
  const internal::KeepErrno keep_errno;
  const DeferCancellation defer;
  try {
    (internal::Embedding::Get().*step)();
  } catch (const std::exception&) {
    // Out of memory: the log goes without its last lines.
  }
}

}  // namespace

absl::Status Start() {
  Options options;
  const absl::Status status = ApplyVariables(options);
  return status.ok() ? Start(options) : status;
}

absl::Status Start(const Options& options) {
  if (absl::Status status = internal::CheckOptions(options); !status.ok()) return status;
  const DeferCancellation defer;
  if (preload::ObserverAddress().ReadFromVariable()) fcntl(-1, preload::kStandAsideCommand);
  static const bool stops_at_exit = std::atexit(Stop) == 0;
  if (!stops_at_exit || !internal::Embedding::HooksWork()) {
    return absl::ResourceExhaustedError(
        "cannot register the handlers for exit, fork and thread exit");
  }
  return internal::Embedding::Get().Start(options);
}

void Stop() noexcept { CallSafely(&internal::Embedding::Stop); }

void Poll() noexcept { CallSafely(&internal::Embedding::Poll); }

}  // namespace dwell
