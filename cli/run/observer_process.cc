#include "cli/run/observer_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <sstream>
#include <utility>

#include "absl/strings/numbers.h"
#include "telemetry/outside/launcher_protocol.h"
#include "telemetry/preload/observer_address.h"

namespace dwell::cli {
namespace {

using outside::LauncherMessage;

constexpr std::chrono::seconds kTimeToStart{10};

// A child that sends no signal as it ends. Only a wait with __WCLONE sees it.
pid_t ForkUnseen() { return static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0)); }

bool AdoptsOrphans() {
  int is_subreaper = 0;
  return getpid() == 1 || (prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper) == 0 && is_subreaper != 0);
}

// In a session of its own, so that nothing that is sent to the program's group stops or ends it.
[[noreturn]] void BecomeObserver(const std::string& file, const std::string& log, int socket,
                                 bool may_warn) {
  setsid();
  // A log such as /dev/fd/7 needs a descriptor that is about to be closed.
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    int fd = 0;
    if (log.starts_with(folder) && absl::SimpleAtoi(log.substr(folder.size()), &fd) &&
        fd > STDERR_FILENO && dup2(fd, STDOUT_FILENO) >= 0) {
      setenv("DWELL_LOG", "/dev/stdout", 1);
    }
  }
  dup2(socket, STDIN_FILENO);
  closefrom(STDERR_FILENO + 1);
  unsetenv(preload::ObserverAddress::kVariable);
  execl(file.c_str(), "dwell-observer", may_warn ? outside::kMayWarnArgument : nullptr, nullptr);
  _exit(1);
}

// An orphan goes to whoever adopts orphans, and exec makes any child an ordinary one. So where the
// program would adopt the observer, an unseen child stays as its parent.
void StartApart(const std::string& file, const std::string& log, int socket) {
  const bool keeps_it = AdoptsOrphans();
  const pid_t middle = ForkUnseen();
  if (middle != 0) {
    if (middle > 0 && !keeps_it) waitpid(middle, nullptr, __WCLONE);
    return;
  }
  if (fork() == 0) BecomeObserver(file, log, socket, /*may_warn=*/false);
  if (!keeps_it) _exit(0);
  setsid();
  closefrom(0);
  for (;;) pause();  // Ending would send the program a SIGCHLD.
}

}  // namespace

ObserverProcess::ObserverProcess(const std::string& file, const std::string& log, bool will_exec,
                                 bool may_warn) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return;
  // Neither may be taken for a standard stream that the caller has left closed.
  for (int& end : ends) close(std::exchange(end, fcntl(end, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
  socket_ = ends[0];

  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  if (will_exec) {
    StartApart(file, log, ends[1]);
  } else if (fork() == 0) {
    BecomeObserver(file, log, ends[1], may_warn);
  }
  sigprocmask(SIG_SETMASK, &before, nullptr);
  close(ends[1]);

  outside::Greeting greeting{};
  if (!WaitForMessage(kTimeToStart) ||
      recv(socket_, &greeting, sizeof greeting, 0) != sizeof greeting) {
    warnings_.emplace_back("the observer's process did not start");
    return;
  }
  address_ = greeting.address;
  std::istringstream lines(greeting.warnings);
  for (std::string line; std::getline(lines, line);) warnings_.push_back(line);
}

ObserverProcess::~ObserverProcess() {
  if (socket_ >= 0) close(socket_);
}

bool ObserverProcess::WaitForMessage(std::chrono::nanoseconds patience) const {
  pollfd message{socket_, POLLIN, 0};
  const timespec limit{patience.count() / 1'000'000'000, patience.count() % 1'000'000'000};
  return ppoll(&message, 1, &limit, nullptr) == 1;
}

void ObserverProcess::TellOfStart(pid_t program) const {
  const LauncherMessage message{LauncherMessage::kStarted, program};
  send(socket_, &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool ObserverProcess::TellOfEnd(pid_t program, int wait_status,
                                std::chrono::nanoseconds patience) const {
  const LauncherMessage message{LauncherMessage::kEnded, program, wait_status};
  return send(socket_, &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT) > 0 &&
         WaitForMessage(patience);
}

}  // namespace dwell::cli
