// An event loop whose stalls each have a culprit. It is built twice: with dwell in it, and without.
//
//   dwell-bench-plain-culprits STALLS_OF_EACH_KIND THRESHOLD_MS SEED [drop]
//
// It writes a line for each stall: its kind, its middle on the monotonic clock, the function that
// it was in, and who was to blame.

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <functional>
#include <iostream>
#include <latch>
#include <mutex>
#include <random>
#include <shared_mutex>
#include <thread>

#include "dwell/dwell.h"

namespace {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

const int epoll = epoll_create1(0);
const dwell::EventType kTurn = dwell::RegisterEvent("turn");
std::vector<char> payload(32 << 20);

[[gnu::noinline]] void Wait() {
  epoll_event event{};
  epoll_wait(epoll, &event, 1, 1);
}

// Runs `work` as one turn, and writes down the truth about it.
void Turn(const char* kind, const char* function, const std::string& culprit,
          const std::function<void()>& work) {
  Wait();
  const Clock::duration begin = Clock::now().time_since_epoch();
  {
    const dwell::Event turn(dwell::ProfileManager::Get(0), kTurn);
    work();
  }
  const Clock::duration middle = (begin + Clock::now().time_since_epoch()) / 2;
  Wait();
  std::cout << kind << ' ' << middle / std::chrono::microseconds(1) << ' ' << function << ' '
            << culprit << '\n';
}

// The constructor returns once `take` has.
class Helper {
 public:
  Helper(const char* name, const std::function<void()>& take, const std::function<void()>& then)
      : thread_([=, this] {
          prctl(PR_SET_NAME, name);
          take();
          taken_.count_down();
          then();
        }) {
    taken_.wait();
  }

 private:
  std::latch taken_{1};
  std::jthread thread_;
};

pid_t ForkHelper(const char* name, const std::function<void()>& body) {
  const pid_t child = fork();
  if (child != 0) return child;
  prctl(PR_SET_NAME, name);
  body();
  _exit(0);
}

[[gnu::noinline]] void HashMessages(Deadline end) {
  while (Clock::now() < end) {
    for (int i = 0; i < 20'000; ++i) asm volatile("");
  }
}

[[gnu::noinline]] void CopyMessages(Deadline end) {
  while (Clock::now() < end) std::memmove(payload.data(), payload.data() + 1, 1 << 20);
}

[[gnu::noinline]] void BackOff(Deadline end) { std::this_thread::sleep_until(end); }
[[gnu::noinline]] void Route(std::mutex& mutex) { const std::lock_guard lock(mutex); }
[[gnu::noinline]] void LookUp(std::shared_mutex& mutex) { const std::shared_lock lock(mutex); }
[[gnu::noinline]] void Reload(std::shared_mutex& mutex) { const std::lock_guard lock(mutex); }
[[gnu::noinline]] void LockJournal(int fd) { flock(fd, LOCK_EX); }
[[gnu::noinline]] bool WriteOut(int fd) { return write(fd, payload.data(), payload.size()) > 0; }

void OnMutex(Deadline end, bool holder_runs) {
  std::mutex mutex;
  const Helper holder(
      "compactor", [&] { mutex.lock(); },
      [&] {
        holder_runs ? HashMessages(end) : BackOff(end);
        mutex.unlock();
      });
  Turn(holder_runs ? "busy_holder" : "mutex", "Route", "compactor", [&] { Route(mutex); });
}

void OnChain(Deadline end) {
  std::mutex first;
  std::mutex second;
  const Helper last(
      "archiver", [&] { second.lock(); },
      [&] {
        BackOff(end);
        second.unlock();
      });
  const Helper middle(
      "flusher", [&] { first.lock(); },
      [&] {
        Route(second);
        first.unlock();
      });
  Turn("lock_chain", "Route", "archiver", [&] { Route(first); });
}

void OnWriter(Deadline end, bool to_read) {
  std::shared_mutex mutex;
  const Helper writer(
      "reloader", [&] { mutex.lock(); },
      [&] {
        BackOff(end);
        mutex.unlock();
      });
  Turn(to_read ? "rw_reader" : "rw_writer", to_read ? "LookUp" : "Reload", "reloader",
       [&] { to_read ? LookUp(mutex) : Reload(mutex); });
}

void OnFileLock(Deadline end) {
  const int fd = open("journal.lock", O_RDWR | O_CREAT, 0666);
  const pid_t holder = ForkHelper("backup", [end] {
    flock(open("journal.lock", O_RDWR), LOCK_EX);
    BackOff(end);
  });
  while (Clock::now() < end && flock(fd, LOCK_EX | LOCK_NB) == 0) {
    flock(fd, LOCK_UN);
    usleep(200);
  }
  Turn("file_lock", "LockJournal", "backup", [fd] { LockJournal(fd); });
  close(fd);
  waitpid(holder, nullptr, 0);
}

// The reader reads nothing, and closes its end at the deadline.
void OnReader(const char* kind, const std::string& name, int reader, int writer, Deadline end) {
  const Helper closer(
      "reader", [] {},
      [=] {
        BackOff(end);
        close(reader);
      });
  Turn(kind, "WriteOut", name, [writer] { WriteOut(writer); });
  close(writer);
}

void OnFifo(Deadline end) {
  mkfifo("audit.fifo", 0666);
  const int reader = open("audit.fifo", O_RDONLY | O_NONBLOCK);
  OnReader("full_fifo", "/audit.fifo", reader, open("audit.fifo", O_WRONLY), end);
}

void OnSocket(Deadline end) {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  auto* any = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int writer = socket(AF_INET, SOCK_STREAM, 0);
  const int small = 4096;
  setsockopt(writer, SOL_SOCKET, SO_SNDBUF, &small, sizeof small);
  setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &small, sizeof small);
  if (bind(listener, any, size) != 0 || listen(listener, 1) != 0 ||
      getsockname(listener, any, &size) != 0 || connect(writer, any, size) != 0)
    std::exit(1);
  OnReader("slow_peer", "127.0.0.1:" + std::to_string(ntohs(address.sin_port)),
           accept(listener, nullptr, nullptr), writer, end);
  close(listener);
}

// Yielding keeps the loop ready to run, so that nearly all of its time is a wait for the CPU.
void BehindHogs(Deadline end, bool are_processes) {
  cpu_set_t all{};
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  sched_getaffinity(0, sizeof all, &all);
  sched_setaffinity(0, sizeof one, &one);
  std::vector<pid_t> processes;
  std::vector<std::jthread> threads;
  for (int i = 0; i < 2; ++i) {
    if (are_processes) processes.push_back(ForkHelper("pg_dump", [end] { HashMessages(end); }));
    if (!are_processes)
      threads.emplace_back([end] {
        prctl(PR_SET_NAME, "indexer");
        HashMessages(end);
      });
  }
  Turn(are_processes ? "hog_process" : "hog_thread", "-", are_processes ? "pg_dump" : "indexer",
       [end] {
         while (Clock::now() < end) sched_yield();
       });
  sched_setaffinity(0, sizeof all, &all);
  for (const pid_t process : processes) waitpid(process, nullptr, 0);
}

}  // namespace

int main(int argc, char** argv) {
  constexpr uid_t kNobody = 65534;
  if (argc < 4 || (argc > 4 && (setgid(kNobody) != 0 || setuid(kNobody) != 0)) ||
      !dwell::Start().ok())
    return 1;
  static_cast<void>(signal(SIGPIPE, SIG_IGN));
  const std::function<void(Deadline)> kinds[] = {
      [](Deadline end) { Turn("own_code", "HashMessages", "-", [end] { HashMessages(end); }); },
      [](Deadline end) { Turn("in_libc", "CopyMessages", "-", [end] { CopyMessages(end); }); },
      [](Deadline end) { Turn("sleep", "BackOff", "-", [end] { BackOff(end); }); },
      [](Deadline end) { OnMutex(end, false); },
      [](Deadline end) { OnMutex(end, true); },
      OnChain,
      [](Deadline end) { OnWriter(end, true); },
      [](Deadline end) { OnWriter(end, false); },
      OnFileLock,
      OnFifo,
      OnSocket,
      [](Deadline end) { BehindHogs(end, true); },
      [](Deadline end) { BehindHogs(end, false); }};
  const std::chrono::microseconds threshold(std::stol(argv[2]) * 1000);
  std::minstd_rand random(std::stoul(argv[3]));
  for (long round = 0; round < std::stol(argv[1]); ++round) {
    for (const auto& kind : kinds) {
      for (int i = 0; i < 40; ++i) Wait();
      // Setting the scene takes some of this.
      kind(Clock::now() + std::chrono::milliseconds(10) +
           threshold * static_cast<int>(125 + random() % 376) / 100);
    }
  }
}
