// The observer of `dwell run`: a process of its own, which lives for as long as any process of the
// service does. The launcher starts it with every signal blocked, and it leaves them so.

#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

#include "dwell/options.h"
#include "telemetry/os/real_os.h"
#include "telemetry/outside/launcher_protocol.h"
#include "telemetry/outside/observer_os.h"
#include "telemetry/outside/service.h"
#include "telemetry/settings/settings.h"

namespace dwell::outside {
namespace {

// A pipe of the program's must end when the program closes it. The log has a descriptor of its own.
void ReleaseStandardStreams(bool keep_stderr) {
  const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (int fd = STDIN_FILENO; fd <= (keep_stderr ? STDOUT_FILENO : STDERR_FILENO); ++fd) {
    if (dup2(null, fd) < 0) close(fd);
  }
  if (null > STDERR_FILENO) close(null);
}

// It inherits limits that were meant for the program.
void FitIntoLimits() {
  mallopt(M_ARENA_MAX, 1);  // Each further one would take 64 MiB of address space.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

int PeerOf(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : 0;
}

absl::Status Start(Service& service, Options& options, Launch launch) {
  options.log.readable = false;  // The daemon's stderr is its own.
  options.log.summary_interval = std::chrono::seconds(10);
  const char* shows_requests = std::getenv("DWELL_SHOW_REQUESTS");
  absl::Status status = ApplyVariables(options);
  if (shows_requests != nullptr && std::string_view(shows_requests) == "1")
    options.log.show_requests = true;
  if (status.ok()) status = internal::CheckOptions(options);
  const char* wrapped = std::getenv("DWELL_WRAP");
  return status.ok() ? service.Start(options, wrapped != nullptr ? wrapped : "", launch) : status;
}

[[noreturn]] void Main(bool may_warn) {
  FitIntoLimits();
  internal::ClaimDescriptorTable();
  internal::Descriptor launcher(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
                                internal::Purpose::kService);

  internal::Descriptor terminal(
      may_warn ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1,
      internal::Purpose::kService);
  ObserverOs os;
  Options options{.environment = {.os = &os}};
  Service service;
  const absl::Status status = Start(service, options, Launch(PeerOf(launcher.get())));
  ReleaseStandardStreams(/*keep_stderr=*/options.log.readable);
  [[maybe_unused]] const int moved = chdir("/");  // So that it keeps no file system busy.

  std::string warnings = status.ok() ? "" : std::string(status.message()) + "\n";
  for (const std::string& warning : service.warnings()) warnings += warning + "\n";
  Greeting greeting{};
  warnings.copy(greeting.warnings, sizeof greeting.warnings - 1);
  if (status.ok()) service.AddressText().copy(greeting.address, sizeof greeting.address - 1);
  send(launcher.get(), &greeting, sizeof greeting, MSG_NOSIGNAL);

  if (status.ok()) service.Run(std::move(launcher), std::move(terminal));
  _exit(status.ok() ? 0 : 1);  // A thread may still be stuck in a write.
}

}  // namespace
}  // namespace dwell::outside

int main(int argc, char** argv) {
  dwell::outside::Main(argc > 1 && std::string_view(argv[1]) == dwell::outside::kMayWarnArgument);
}
