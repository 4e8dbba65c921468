// The CPU time that dwell's own threads take, beside a few busy threads, many quiet ones, and many
// that stall at once.
//
//   dwell-bench-observer [SECONDS]

#include <dirent.h>
#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <mutex>
#include <thread>

#include "bench/measure.h"
#include "bench/watched.h"

namespace dwell::bench {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

struct Host {
  const char* title;
  int threads;
  std::chrono::nanoseconds period;  // From one of a thread's events to its next; 0 for no rest.
  double target_percent;
  // For half of each second, every event waits for one mutex. The target is then for the two
  // threads that gather evidence: their budgets, and what they have in hand.
  bool stalls = false;
};

// The folders in /proc of all threads but the first.
std::vector<std::string> OtherThreads() {
  std::vector<std::string> folders;
  dirent** entries = nullptr;
  const int count = scandir("/proc/self/task", &entries, nullptr, nullptr);
  for (int i = 0; i < count; ++i) {
    const std::string tid = entries[i]->d_name;
    if (tid[0] != '.' && tid != std::to_string(getpid()))
      folders.push_back("/proc/self/task/" + tid);
    std::free(entries[i]);
  }
  std::free(static_cast<void*>(entries));
  return folders;
}

std::map<std::string, double> CpuSecondsByName(const std::vector<std::string>& threads) {
  std::map<std::string, double> seconds;
  for (const std::string& folder : threads) {
    std::string name;
    double cpu_ns = 0;
    if (!(std::ifstream(folder + "/comm") >> name) ||
        !(std::ifstream(folder + "/schedstat") >> cpu_ns)) {
      fmt::print(stderr, "dwell-bench-observer: cannot read the CPU time in {}\n", folder);
      std::_Exit(EXIT_FAILURE);
    }
    seconds[name] += cpu_ns / 1e9;
  }
  return seconds;
}

std::mutex table_mutex;

void HoldTable(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::this_thread::sleep_for(500ms);
    const std::lock_guard lock(table_mutex);
    std::this_thread::sleep_for(500ms);
  }
}

void Serve(const std::stop_token& stop, steady_clock::time_point next, const Host& host) {
  ProfileManager& profile = ProfileManager::Get(0);
  while (!stop.stop_requested()) {
    if (host.period != 0ns) std::this_thread::sleep_until(next += host.period);
    const Event event(profile, kTurn, Now());
    FourCosts();
    Spin(5us);
    if (host.stalls) {
      const std::lock_guard lock(table_mutex);
    }
  }
}

// Whether the target was met.
bool Measure(const Host& host, std::chrono::seconds time) {
  StartOrExit();
  const std::vector<std::string> observer = OtherThreads();
  std::vector<std::jthread> threads;
  threads.reserve(host.threads + 1);
  if (host.stalls) threads.emplace_back(HoldTable);
  const steady_clock::time_point began = steady_clock::now();
  for (int i = 0; i < host.threads; ++i)
    threads.emplace_back(Serve, began + host.period * i / host.threads, host);
  std::this_thread::sleep_for(1s);

  const std::map<std::string, double> before = CpuSecondsByName(observer);
  const double seconds = Seconds([time] { std::this_thread::sleep_for(time); });
  double total_percent = 0;
  double judged_percent = 0;
  std::string parts;
  for (const auto& [name, cpu_seconds] : CpuSecondsByName(observer)) {
    const double percent = 100 * (cpu_seconds - before.at(name)) / seconds;
    total_percent += percent;
    if (!host.stalls || name == "dwell-gather" || name == "dwell-inspect")
      judged_percent += percent;
    parts += fmt::format(" {} {:.2f}%;", name, percent);
  }
  for (std::jthread& thread : threads) thread.request_stop();
  threads.clear();
  Stop();

  const EventStats events = TakeSnapshot().events.at(0);
  fmt::print("{}: {:.2f}% of a core (target {}%{})\n {} {} events, {} slow\n", host.title,
             total_percent, host.target_percent, host.stalls ? " for gathering" : "", parts,
             events.count, events.slow);
  return judged_percent <= host.target_percent;
}

}  // namespace
}  // namespace dwell::bench

int main(int argc, char** argv) {
  using namespace dwell::bench;
  // The default takes in two of the reporter's passes over all statistics.
  const std::chrono::seconds time(CountOrExit(argc, argv, "SECONDS", 20));
  fmt::print("The CPU time of dwell's threads over {} s. Load average {:.2f}.\n", time.count(),
             LoadAverage());
  bool met = Measure({"8 busy threads", 8, 0ns, 2}, time);
  met &= Measure({"1,000 threads with 10 events a second each", 1000, 100ms, 10}, time);
  met &= Measure({"200 threads that stall together each second", 200, 100ms, 8.3, true}, time);
  return met ? EXIT_SUCCESS : kTargetMissed;
}
