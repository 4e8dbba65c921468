// What an event costs in a daemon that mostly sleeps, where nothing that it touches is in a cache.
// The yardstick is one cheap system call after an equally long sleep.
//
//   dwell-bench-sparse [SAMPLES]

#include <fmt/core.h>
#include <sys/resource.h>

#include <thread>

#include "bench/measure.h"
#include "bench/watched.h"

namespace dwell::bench {
namespace {

constexpr double kTargetRatio = 1.5;
// The two take turns of this many samples, so that both meet the same machine.
constexpr int kTurnLength = 20;

// A turn's first step is not timed, since the step before it was of the other kind.
template <typename Step>
void TakeTurn(std::chrono::milliseconds gap, std::vector<double>& times_us, const Step& step) {
  for (int i = 0; i <= kTurnLength; ++i) {
    std::this_thread::sleep_for(gap);
    const Tick ready_at = BareRead();
    const double time_us = TimeUs([&] { step(ready_at); });
    if (i > 0) times_us.push_back(time_us);
  }
}

// Whether the target was met.
bool Compare(std::chrono::milliseconds gap, int samples) {
  ProfileManager& profile = ProfileManager::Get(0);
  std::vector<double> events_us;
  std::vector<double> calls_us;
  rusage usage{};
  for (int taken = 0; taken < samples; taken += kTurnLength) {
    TakeTurn(gap, events_us, [&](Tick ready_at) { EventWithFourCosts(profile, kTurn, ready_at); });
    TakeTurn(gap, calls_us, [&](Tick /*ready_at*/) { getrusage(RUSAGE_THREAD, &usage); });
  }
  fmt::print("{:>3} ms{:>9}", gap.count(), events_us.size());
  bool met = true;
  for (const double quantile : {0.5, 0.99}) {
    const double event_us = Quantile(events_us, quantile);
    const double call_us = Quantile(calls_us, quantile);
    fmt::print("{:>12.2f}{:>11.2f}{:>7.2f}", event_us, call_us, event_us / call_us);
    met &= event_us <= kTargetRatio * call_us;
  }
  fmt::print("\n");
  return met;
}

}  // namespace
}  // namespace dwell::bench

int main(int argc, char** argv) {
  using namespace dwell::bench;
  const int samples = CountOrExit(argc, argv, "SAMPLES", 1000);
  StartOrExit();
  fmt::print("An event with four Costs, and getrusage, in microseconds. Load average {:.2f}.\n",
             LoadAverage());
  fmt::print("{:>6}{:>9}{:>12}{:>11}{:>7}{:>12}{:>11}{:>7}\n", "gap", "samples", "p50: event",
             "getrusage", "ratio", "p99: event", "getrusage", "ratio");
  bool met = true;
  for (const int gap_ms : {1, 5, 20}) met &= Compare(std::chrono::milliseconds(gap_ms), samples);
  fmt::print("target, each ratio at most {}: {}\n", kTargetRatio, met ? "met" : "missed");
  return met ? EXIT_SUCCESS : kTargetMissed;
}
