// How much longer a stall takes because dwell gathers evidence about it.
//
//   dwell-bench-gathering [PAIRS]
//
// Each pair does one fixed piece of work twice: inside an event, where it is a stall that dwell
// samples, and outside any, where dwell leaves it alone.

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <latch>
#include <mutex>
#include <optional>
#include <thread>

#include "bench/measure.h"
#include "bench/watched.h"

namespace dwell::bench {
namespace {

using namespace std::chrono_literals;

constexpr double kTargetRatio = 1.02;

[[gnu::noinline]] void Compute() {
  std::uint64_t hash = 1;
  for (int i = 0; i < 60'000'000; ++i) {
    hash = hash * 6364136223846793005 + 1;
    asm volatile("" : "+r"(hash));
  }
}

void WaitForHolder() {
  std::mutex mutex;
  std::latch taken(1);
  const std::jthread holder([&] {
    const std::lock_guard lock(mutex);
    taken.count_down();
    Compute();
  });
  taken.wait();
  const std::lock_guard lock(mutex);
}

// The rest keeps the observer within its budget, so that it gathers all that it can.
double StallSeconds(void (*stall)(), bool is_watched) {
  { const Event keeps_observer_awake(ProfileManager::Get(0), kTurn); }
  std::this_thread::sleep_for(100ms);
  std::optional<Event> event;
  if (is_watched) event.emplace(ProfileManager::Get(0), kTurn);
  return Seconds(stall);
}

// Whether the target was met.
bool Measure(const char* title, void (*stall)(), int pairs) {
  const std::string path =
      std::filesystem::temp_directory_path() / fmt::format("dwell-gathering-{}.jsonl", getpid());
  StartOrExit({}, path);
  std::vector<double> ratios;
  std::vector<double> alone;
  for (int pair = 0; pair < pairs; ++pair) {
    double seconds[2];
    for (const int turn : {pair % 2, 1 - pair % 2}) seconds[turn] = StallSeconds(stall, turn == 1);
    ratios.push_back(seconds[1] / seconds[0]);
    alone.push_back(seconds[0]);
  }
  Stop();

  int with_stacks = 0;
  std::ifstream log(path);
  for (std::string line; std::getline(log, line);) {
    if (line.find(R"("kind":"slow")") != std::string::npos &&
        line.find(R"("stacks":)") != std::string::npos)
      ++with_stacks;
  }
  std::filesystem::remove(path);
  fmt::print("{}, {:.0f} ms: {:.3f} (quartiles {:.3f} to {:.3f}); {} of {} have stacks\n", title,
             1000 * Median(alone), Median(ratios), Quantile(ratios, 0.25), Quantile(ratios, 0.75),
             with_stacks, pairs);
  return Median(ratios) <= kTargetRatio;
}

}  // namespace
}  // namespace dwell::bench

int main(int argc, char** argv) {
  using namespace dwell::bench;
  const int pairs = CountOrExit(argc, argv, "PAIRS", 60);
  fmt::print(
      "A watched stall's length, to the same one unwatched (target {}). Load average {:.2f}.\n",
      kTargetRatio, LoadAverage());
  bool met = Measure("On the CPU", Compute, pairs);
  met &= Measure("Behind a lock's busy holder", WaitForHolder, pairs);
  return met ? EXIT_SUCCESS : kTargetMissed;
}
