// What operators take from a running daemon: by reading its statistics, and with profile mode.

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "bench/measure.h"
#include "bench/watched.h"
#include "cli/live/client/requests.h"

namespace dwell::bench {
namespace {

using namespace std::chrono_literals;

// Slices of 100 ms take turns: one has a request in it, and the next has none.
void ReadStatistics(const std::string& socket) {
  std::vector<double> lost;
  for (int pair = 0; pair < 150; ++pair) {
    double events[2] = {};
    for (const int asked : {pair % 2, 1 - pair % 2}) {
      const std::jthread client([&] {
        std::this_thread::sleep_for(10ms);
        if (asked == 1 && !live::FetchStatsJson({socket}, {.bins = true}).ok()) std::exit(1);
      });
      events[asked] = EventsIn(100ms);
    }
    lost.push_back(100 * (1 - events[1] / events[0]));
  }
  fmt::print(
      "10 stats requests a second take {:.2f}% of a busy thread (quartiles {:.2f} to {:.2f}%)\n",
      Median(lost), Quantile(lost, 0.25), Quantile(lost, 0.75));
}

void WriteProfileRecords(const std::string& log, int per_second) {
  constexpr int kSeconds = 5;
  StartOrExit({.mode = Mode::kProfile, .profile_threshold = 0ns}, log);
  ProfileManager& profile = ProfileManager::Get(0);
  profile.PrepareThread(kTurn, {kRecv, kAlloc, kEnqueue, kSend});
  const double seconds = Seconds([&] {
    const Tick gap = ToTicks(1s) / per_second;
    Tick due = Now();
    for (int i = 0; i < kSeconds * per_second; ++i, due += gap) {
      while (Now() < due) {
      }
      EventWithFourCosts(profile, kTurn, Now());
    }
  });
  Stop();
  const Health health = TakeSnapshot().health;
  fmt::print("profile mode, {} events a second: {:.0f} records written a second, {} dropped\n",
             per_second, static_cast<double>(health.profile_written) / seconds,
             health.profile_dropped);
}

}  // namespace
}  // namespace dwell::bench

int main() {
  using namespace dwell::bench;
  std::string folder = std::filesystem::temp_directory_path() / "dwell-live-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return 1;
  StartOrExit({.control = {folder + "/socket"}});
  ReadStatistics(folder + "/socket");
  dwell::Stop();
  for (const int per_second : {200'000, 300'000, 400'000, 600'000}) {
    WriteProfileRecords(folder + "/dwell.jsonl", per_second);
  }
  std::filesystem::remove_all(folder);
}
