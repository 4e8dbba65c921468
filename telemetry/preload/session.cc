#include "telemetry/preload/session.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/match.h"
#include "dwell/dwell.h"
#include "telemetry/format/text.h"
#include "telemetry/os/descriptors.h"
#include "telemetry/os/real_os.h"
#include "telemetry/preload/turn.h"

namespace dwell::preload {

constinit AskedFor asked_for;

namespace {

using internal::Fingerprint;

constinit std::atomic<int> spare_log{-1};
constinit std::atomic<std::uint64_t> spare_log_fingerprint{0};

// Descriptors far above the program's own leave it the numbers that it would have had, and are
// seldom reused if it closes them.
int HighDescriptor() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::max(static_cast<int>(std::min<rlim_t>(limit.rlim_cur, 1024) * 3 / 4),
                  STDERR_FILENO + 1);
}

class GuestOs : public Os {
 public:
  int OpenLog(const std::string& path) noexcept override {
    const int fd = Os::OpenLog(path);
    if (path != log_path) return fd;
    const internal::KeepErrno keep_errno;
    const int spare = SpareLog();
    if (fd < 0) return spare < 0 ? -1 : fcntl(spare, F_DUPFD_CLOEXEC, spare);
    spare_log.store(spare < 0 ? fcntl(fd, F_DUPFD_CLOEXEC, HighDescriptor())
                              : dup3(fd, spare, O_CLOEXEC));
    spare_log_fingerprint.store(Fingerprint(fd));
    return fd;
  }

  // By now the number may be one of the daemon's sockets.
  std::ptrdiff_t Write(int fd, const char* data, std::size_t size) noexcept override {
    if (fd == STDERR_FILENO && (stderr_ == 0 || Fingerprint(fd) != stderr_)) return -EBADF;
    return Os::Write(fd, data, size);
  }

  void Complain(const absl::Status& status, std::string_view result) {
    const std::string line =
        "dwell: " + std::string(status.message()) + "; " + std::string(result) + "\n";
    Write(STDERR_FILENO, line.data(), line.size());
  }

  std::string log_path;

 private:
  const std::uint64_t stderr_ = Fingerprint(STDERR_FILENO);
};

// Never destroyed, since threads go on waiting while the process exits.
struct Session {
  GuestOs os;
  Options options;
  pthread_key_t thread_key{};
  std::atomic<bool> started{false};
  std::atomic<int> threads{0};  // The main thread and those that have waited.
};

constinit std::atomic<Session*> session{nullptr};
constinit DWELL_THREAD_LOCAL bool counted = false;

void CountThisThread(Session& current) {
  counted = true;
  ++current.threads;
  pthread_setspecific(current.thread_key, &current);
}

// A process ends with its last thread, and dwell's own must not keep it alive.
void OnThreadExit(void* /*value*/) {
  const InDwell guard;
  DiscardTurn();
  counted = false;
  Session& current = *session.load();
  if (--current.threads > 0) return;
  Stop();
  current.started.store(false);
}

void OnForkInChild() {
  Session& current = *session.load();
  current.started.store(false);
  current.threads.store(0);
  CountThisThread(current);
}

void StartRun(Session& current) {
  Options options = current.options;
  absl::Status status = Start(options);
  if (absl::IsAlreadyExists(status)) {  // A parent or a sibling has the socket.
    options.control.socket = format::WithInfix(options.control.socket, std::to_string(getpid()));
    status = Start(options);
  }
  if (!status.ok() && !options.control.socket.empty()) {
    options.control.socket.clear();
    const absl::Status first = std::exchange(status, Start(options));
    if (status.ok()) current.os.Complain(first, "going on without it");
  }
  if (!status.ok()) return current.os.Complain(status, "this process is not being watched");
  // It runs before Stop does, whose waits would otherwise be part of the last turn.
  [[maybe_unused]] static const int kRegistered = std::atexit(DiscardTurn);
}

__attribute__((constructor)) void Load() {
  const internal::KeepErrno keep_errno;
  const InDwell guard;
  auto made = std::make_unique<Session>();
  Options& options = made->options;
  options.log.readable = false;                             // The daemon's stderr is its own.
  options.log.summary_interval = std::chrono::seconds(10);  // A signal may end it with no last one.
  options.environment.os = &made->os;
  if (const absl::Status status = ApplyVariables(options); !status.ok()) {
    return made->os.Complain(status, "this process is not being watched");
  }
  if (const char* wanted = std::getenv("DWELL_WRAP")) {
    asked_for = {absl::StrContains(wanted, "lock"), absl::StrContains(wanted, "alloc")};
  }
  internal::SetDescriptorFloor(HighDescriptor());
  if (!options.control.socket.empty())
    options.control.socket = internal::AbsolutePath(options.control.socket);
  if (!options.log.path.empty()) {
    made->os.log_path = options.log.path = internal::AbsolutePath(options.log.path);
    syscall(SYS_close, made->os.OpenLog(options.log.path));
  }
  if (pthread_key_create(&made->thread_key, OnThreadExit) != 0) return;
  CountThisThread(*made);
  session.store(made.release());
  pthread_atfork(nullptr, nullptr, OnForkInChild);
}

}  // namespace

bool JoinSession() {
  Session* current = session.load();
  if (current == nullptr) return false;
  if (DWELL_LIKELY(counted && current->started.load())) return true;
  const internal::KeepErrno keep_errno;
  if (!counted) CountThisThread(*current);
  try {
    if (!current->started.exchange(true)) StartRun(*current);
  } catch (const std::bad_alloc&) {
    // The daemon goes on unwatched.
  }
  return true;
}

std::int64_t FirstThresholdUs() { return session.load()->options.threshold.count() / 1000; }

int SpareDescriptorIn(unsigned first, unsigned last) noexcept {
  const auto fd = static_cast<unsigned>(spare_log.load());
  return first <= fd && fd <= last ? SpareLog() : -1;
}

int SpareLog() {
  const internal::KeepErrno keep_errno;
  const int fd = spare_log.load();
  return fd >= 0 && Fingerprint(fd) == spare_log_fingerprint.load() ? fd : -1;
}

}  // namespace dwell::preload
