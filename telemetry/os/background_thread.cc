#include "telemetry/os/background_thread.h"

#include <fmt/core.h>

#include <csignal>
#include <system_error>
#include <utility>

#include "dwell/internal/linkage.h"
#include "telemetry/os/wakeup.h"

namespace dwell::internal {
namespace {

DWELL_THREAD_LOCAL bool on_background_thread;

}  // namespace

struct BackgroundThread::Shared {
  const char* name = nullptr;
  std::function<void()> body;
  Wakeup ended;
};

void* BackgroundThread::Main(void* argument) {
  const std::unique_ptr<std::shared_ptr<Shared>> owner(
      static_cast<std::shared_ptr<Shared>*>(argument));
  Shared& shared = **owner;
  on_background_thread = true;
  pthread_setname_np(pthread_self(), shared.name);

  try {
    std::exchange(shared.body, nullptr)();
  } catch (const std::exception&) {
    // Losing this thread's work is better than ending the host.
  }
  shared.ended.Notify();
  return nullptr;
}

absl::Status BackgroundThread::Start(const char* name, const ThreadPlacement& placement,
                                     const AllowedCalls& allowed, std::function<void()> body) {
  const auto shared = std::make_shared<Shared>();
  shared->name = name;
  shared->body = std::move(body);
  auto* argument = new std::shared_ptr<Shared>(shared);

  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const int error = pthread_create(&thread_, nullptr, Main, argument);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error == 0) {
    shared_ = shared;
    placement.Apply(thread_, allowed);
    return absl::OkStatus();
  }

  delete argument;
  return absl::ResourceExhaustedError(
      fmt::format("cannot start the thread {}: {}", name, std::generic_category().message(error)));
}

bool BackgroundThread::Join(std::chrono::steady_clock::time_point deadline) {
  const std::shared_ptr<Shared> shared = std::exchange(shared_, nullptr);
  if (shared == nullptr) return true;
  do {
    if (shared->ended.Wait(deadline - std::chrono::steady_clock::now())) {
      pthread_join(thread_, nullptr);
      return true;
    }
  } while (std::chrono::steady_clock::now() < deadline);
  pthread_detach(thread_);
  return false;
}

bool OnBackgroundThread() noexcept { return on_background_thread; }

}  // namespace dwell::internal
