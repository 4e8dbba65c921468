// A server whose threads share one epoll set, on the port in its argument. Each line that it reads
// names a way to stall.
//
// As in Asio and Tokio, only some threads wait in the set, and the rest idle on a futex.

#include <netinet/in.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <semaphore>
#include <string_view>
#include <thread>

namespace {

using std::chrono::steady_clock;

constexpr int kThreads = 4;
constexpr std::chrono::milliseconds kStall{150};

const int epoll = epoll_create1(0);
const int listener = socket(AF_INET, SOCK_STREAM, 0);
std::counting_semaphore<kThreads> may_wait(kThreads / 2);

void Watch(int fd, int operation) {
  epoll_event event{.events = EPOLLIN | EPOLLONESHOT, .data = {.fd = fd}};
  epoll_ctl(epoll, operation, fd, &event);
}

// False once the client has gone.
bool Answer(int client) {
  char text[256];
  const ssize_t size = read(client, text, sizeof text);
  if (size <= 0) return false;
  const std::string_view request(text, size);
  const auto end = steady_clock::now() + kStall;
  if (request.starts_with("sleep")) std::this_thread::sleep_until(end);
  while (request.starts_with("spin") && steady_clock::now() < end) {
  }
  return write(client, "ok\n", 3) == 3;
}

[[noreturn]] void Serve() {
  for (;;) {
    epoll_event event{};
    may_wait.acquire();
    const int count = epoll_wait(epoll, &event, 1, -1);
    may_wait.release();
    if (count != 1) continue;
    const int fd = event.data.fd;
    if (fd == listener) Watch(accept(listener, nullptr, nullptr), EPOLL_CTL_ADD);
    fd == listener || Answer(fd) ? Watch(fd, EPOLL_CTL_MOD) : void(close(fd));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const auto port = static_cast<std::uint16_t>(argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, SOMAXCONN) != 0) {
    std::perror("dwell-bench-shared-epoll");
    return 1;
  }
  Watch(listener, EPOLL_CTL_ADD);
  for (int i = 1; i < kThreads; ++i) std::thread(Serve).detach();
  Serve();
}
