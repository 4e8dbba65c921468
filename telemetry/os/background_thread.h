#ifndef DWELL_TELEMETRY_OS_BACKGROUND_THREAD_H_
#define DWELL_TELEMETRY_OS_BACKGROUND_THREAD_H_

#include <pthread.h>

#include <chrono>
#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "telemetry/os/thread_placement.h"

namespace dwell::internal {

// One of dwell's own threads. It takes none of the host's signals, SIGPIPE included.
class BackgroundThread {
 public:
  // `body` must own what it uses: the thread may outlive this object.
  absl::Status Start(const char* name, const ThreadPlacement& placement,
                     const AllowedCalls& allowed, std::function<void()> body);

  // Whether the thread ended by `deadline`. If not, it is left to end by itself.
  bool Join(std::chrono::steady_clock::time_point deadline);

 private:
  struct Shared;
  static void* Main(void* argument);

  std::shared_ptr<Shared> shared_;
  pthread_t thread_{};
};

// Whether the caller is one of dwell's threads.
bool OnBackgroundThread() noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OS_BACKGROUND_THREAD_H_
