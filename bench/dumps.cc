// What taking dumps costs a busy thread, and how large they are.

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "bench/measure.h"
#include "bench/watched.h"

namespace dwell::bench {
namespace {

using namespace std::chrono_literals;

// A dump is taken 100 ms after it is asked for, so each slice holds the whole of one.
constexpr std::chrono::milliseconds kSlice{200};
constexpr double kTargetPercent = 1;

// A run allows only a few dumps at once, so each pair of slices has a run of its own.
double PercentLost(const std::string& log, std::chrono::nanoseconds work, bool dump_first) {
  StartOrExit({.threshold = 10s}, log);
  // Until the history is full.
  for (int i = 0; i < 300'000; ++i) EventWithFourCosts(ProfileManager::Get(0), kTurn, Now());
  double events[2] = {};
  for (const bool dumps : {dump_first, !dump_first}) {
    if (dumps) Dump();
    events[dumps ? 1 : 0] = EventsIn(kSlice, work);
  }
  Stop();
  return 100 * (1 - events[1] / events[0]);
}

}  // namespace
}  // namespace dwell::bench

int main(int argc, char** argv) {
  using namespace dwell::bench;
  const int pairs = CountOrExit(argc, argv, "PAIRS", 60);
  std::string folder = std::filesystem::temp_directory_path() / "dwell-dumps-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return 1;
  bool met = true;
  for (const std::chrono::nanoseconds work : {5000ns, 0ns}) {
    std::vector<double> lost(pairs);
    for (int pair = 0; pair < pairs; ++pair)
      lost[pair] = PercentLost(folder + "/dwell.jsonl", work, pair % 2 == 0);
    std::uintmax_t bytes = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().extension() != ".dump") continue;
      bytes = std::max(bytes, file.file_size());
      std::filesystem::remove(file);
    }
    fmt::print(
        "events of {} ns: the {} ms around a dump lose {:.2f}% (quartiles {:.2f} to {:.2f}%); the "
        "whole history takes {:.2f} MB\n",
        work.count(), kSlice.count(), Median(lost), Quantile(lost, 0.25), Quantile(lost, 0.75),
        static_cast<double>(bytes) / 1e6);
    met &= Median(lost) <= kTargetPercent;
  }
  std::filesystem::remove_all(folder);
  fmt::print("target, at most {}%: {}\n", kTargetPercent, met ? "met" : "missed");
  return met ? EXIT_SUCCESS : kTargetMissed;
}
