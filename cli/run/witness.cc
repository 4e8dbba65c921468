#include "cli/run/witness.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace dwell::cli {
namespace {

constexpr int kPatienceMs = 200;

}  // namespace

Witness::Witness(const std::string& file, pid_t program, std::vector<char*> argv)
    : program_(program) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return;
  char name[] = "signal-witness";
  argv.insert(argv.begin(), name);
  socket_ = ends[0];
  Ask(WitnessRequest::kGuard);
  pid_ = fork();
  if (pid_ == 0) {
    dup2(ends[1], STDIN_FILENO);
    fcntl(STDIN_FILENO, F_SETFD, 0);
    closefrom(STDIN_FILENO + 1);
    char* no_variables[] = {nullptr};
    execve(file.c_str(), argv.data(), no_variables);
    _exit(1);
  }
  close(ends[1]);
}

Witness::~Witness() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  if (socket_ >= 0) close(socket_);
}

void Witness::Collect(std::vector<WitnessedSignal>& seen) {
  if (!Ask(WitnessRequest::kReport)) return;
  for (;;) {
    // A SIGSTOP to the group stops the witness too, and a SIGCONT to the launcher leaves it so.
    for (pollfd answer{socket_, POLLIN, 0}; poll(&answer, 1, kPatienceMs) == 0;) {
      if (pid_ > 0) kill(pid_, SIGCONT);
    }
    WitnessedSignal signal{};
    if (recv(socket_, &signal, sizeof signal, 0) <= 0 || signal.number == 0) return;
    seen.push_back(signal);
  }
}

bool Witness::Ask(WitnessRequest::Kind kind) {
  const WitnessRequest request{kind, program_};
  return send(socket_, &request, sizeof request, MSG_NOSIGNAL) > 0;
}

}  // namespace dwell::cli
