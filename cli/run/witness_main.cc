// The witness process; see witness.h. It starts with every signal blocked, and with its socket as
// standard input.

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>

#include "cli/run/witness_protocol.h"

namespace dwell::cli {
namespace {

constexpr int kSocket = STDIN_FILENO;
constexpr int kWakeIntervalMs = 100;

void Send(WitnessedSignal signal) { send(kSocket, &signal, sizeof signal, MSG_NOSIGNAL); }

// The letter that ps shows, or 0 if it is unknown.
char StateOf(pid_t process) {
  char path[32];
  std::snprintf(path, sizeof path, "/proc/%d/stat", process);
  const int fd = open(path, O_RDONLY);
  if (fd < 0) return 0;
  char text[128] = {};
  const char* name_end = read(fd, text, sizeof text - 3) > 0 ? std::strrchr(text, ')') : nullptr;
  close(fd);
  return name_end != nullptr ? name_end[2] : '\0';
}

bool IsStopped(pid_t process) {
  const char state = StateOf(process);
  return state == 'T' || state == 't';
}

int Serve() {
  const pid_t launcher = getppid();
  sigset_t all;
  sigfillset(&all);
  const int signals = signalfd(-1, &all, SFD_NONBLOCK);
  if (signals < 0) return 1;
  WitnessRequest last{WitnessRequest::kReport, 0};
  for (;;) {
    const bool waking = last.kind == WitnessRequest::kWake;
    pollfd ready[] = {{kSocket, POLLIN, 0}, {signals, POLLIN, 0}};
    poll(ready, 2, waking ? kWakeIntervalMs : -1);
    for (signalfd_siginfo info; read(signals, &info, sizeof info) > 0;)
      Send({static_cast<int>(info.ssi_signo), static_cast<pid_t>(info.ssi_pid)});
    if (ready[0].revents != 0) {
      if (WitnessRequest request; recv(kSocket, &request, sizeof request, 0) > 0) {
        last = request;
        if (request.kind == WitnessRequest::kReport) Send({0, 0});
        continue;
      }
      // A launcher that ends in any other way than by SIGKILL ends its witness first.
      if (last.program > 0) kill(last.program, SIGKILL);
      return 0;
    }
    if (waking && IsStopped(launcher) && !IsStopped(last.program)) kill(launcher, SIGCONT);
  }
}

}  // namespace
}  // namespace dwell::cli

int main() { return dwell::cli::Serve(); }
