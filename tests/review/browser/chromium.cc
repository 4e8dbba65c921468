#include "tests/review/browser/chromium.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "tests/support/processes.h"

namespace dwell::test {
namespace {

constexpr int kChromiumPatienceMs = 90'000;

// Chromium reads commands from descriptor 3, and answers on 4. It leads a process group of its own.
int StartChromium(const std::string& home, int socket) {
  const std::string command =
      "cd " + home +
      " && HOME=$PWD TMPDIR=$PWD exec chromium --headless --disable-gpu --disable-quic "
      "--no-first-run --disable-background-networking --disable-component-update --disable-sync "
      "--disable-extensions --no-startup-window --disable-smooth-scrolling "
      "--user-data-dir=profile --remote-debugging-pipe " +
      (geteuid() == 0 ? "--no-sandbox" : "") + " 3<&0 4<&0 </dev/null >log 2>&1";
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const char* words[] = {"sh", "-c", command.c_str(), nullptr};
  int pid = 0;
  const int error =
      posix_spawnp(&pid, "sh", &files, &attributes, const_cast<char**>(words), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::runtime_error("cannot start Chromium");
  return pid;
}

}  // namespace

Chromium& Chromium::Shared() {
  static Chromium chromium;
  return chromium;
}

Chromium::Chromium() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw std::runtime_error("cannot make a socket for Chromium");
  socket_ = ends[0];
  pid_ = StartChromium(home_.path(), ends[1]);
  close(ends[1]);
}

Chromium::~Chromium() {
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
  close(socket_);
  // Its children may write for a moment more.
  Eventually([this] {
    std::error_code error;
    std::filesystem::remove_all(home_.path(), error);
    return !error;
  });
}

Json Chromium::Receive() {
  while (received_.find('\0') == std::string::npos) {
    char buffer[65536];
    pollfd readable{.fd = socket_, .events = POLLIN};
    const ssize_t size =
        poll(&readable, 1, kChromiumPatienceMs) == 1 ? read(socket_, buffer, sizeof buffer) : 0;
    if (size <= 0) throw std::runtime_error("no answer from Chromium: " + ReadText(home_ / "log"));
    received_.append(buffer, size);
  }
  const std::size_t end = received_.find('\0');
  Json message = Json::parse(received_.substr(0, end));
  received_.erase(0, end + 1);
  const std::string event = message.value("method", "");
  has_loaded_ |= event == "Page.loadEventFired";
  if (event == "Runtime.exceptionThrown" ||
      (event == "Log.entryAdded" && message["params"]["entry"]["level"] == "error"))
    ADD_FAILURE() << "in the page: " << message["params"];
  return message;
}

Json Chromium::Call(const std::string& session, const std::string& method, const Json& parameters) {
  Json call = {{"id", ++last_call_}, {"method", method}, {"params", parameters}};
  if (!session.empty()) call["sessionId"] = session;
  const std::string text = call.dump() + '\0';
  send(socket_, text.data(), text.size(), MSG_NOSIGNAL);
  Json answer = Receive();
  while (answer.value("id", 0) != last_call_) answer = Receive();
  if (answer.contains("error")) throw std::runtime_error(method + ": " + answer.dump());
  return answer["result"];
}

void Chromium::Load(const std::string& session, const std::string& method, const Json& parameters) {
  has_loaded_ = false;
  Call(session, method, parameters);
  while (!has_loaded_) Receive();
}

}  // namespace dwell::test
