// What a hot loop hides: the rare event that pays more, cold caches, and a slow event's capture.

#include <fmt/core.h>

#include <thread>

#include "bench/measure.h"
#include "bench/watched.h"

namespace dwell::bench {
namespace {

using namespace std::chrono_literals;

// Twice the last-level cache that a core of today's servers can use.
void EvictCaches() {
  static std::vector<char> memory(64 << 20);
  for (std::size_t i = 0; i < memory.size(); i += 64) ++memory[i];
  Work();
}

void PrintRow(const char* title, const std::vector<double>& times_us) {
  fmt::print("{:<44}{:>9}", title, times_us.size());
  for (const double quantile : {0.5, 0.9, 0.99, 0.9999}) {
    const bool enough = static_cast<double>(times_us.size()) * (1 - quantile) > 1.99;
    fmt::print("{:>9}", enough ? fmt::format("{:.2f}", Quantile(times_us, quantile)) : "-");
  }
  fmt::print("\n");
}

// In turns, so that both meet the same interrupts.
template <typename Before>
void Compare(const char* title, int times, const Before& before) {
  ProfileManager& profile = ProfileManager::Get(0);
  std::vector<double> events_us(times);
  std::vector<double> reads_us(times);
  for (int i = 0; i < times; ++i) {
    before();
    const Tick ready_at = Now();
    events_us[i] = TimeUs([&] { EventWithFourCosts(profile, kTurn, ready_at); });
    before();
    reads_us[i] = TimeUs([] { BareReads<10>(1); });
  }
  PrintRow(title, events_us);
  PrintRow("  ten bare reads", reads_us);
}

template <typename Stall>
void TimeCaptures(const char* title, const Stall& stall) {
  std::vector<double> times_us(200);
  for (double& time_us : times_us) {
    Event event(ProfileManager::Get(0), kTurn, Now());
    event.Tag("queue", "orders");
    FourCosts();
    stall();
    time_us = TimeUs([&] { event.End(); });
  }
  PrintRow(title, times_us);
}

}  // namespace
}  // namespace dwell::bench

int main() {
  using namespace dwell::bench;
  StartOrExit();
  dwell::ProfileManager::Get(0).PrepareThread(kTurn, {kRecv, kAlloc, kEnqueue, kSend});
  fmt::print("{:<44}{:>9}{:>9}{:>9}{:>9}{:>9}\n", "microseconds", "samples", "p50", "p90", "p99",
             "p99.99");
  Compare("an event with four Costs, one each 20 us", 500'000, [] { Spin(10us); });
  Compare("with cold caches", 500, EvictCaches);
  dwell::SetThreshold(1ms);  // Too fine for the observer, so the thread reads its own usage.
  Compare("with cold caches, and a baseline of its own", 500, EvictCaches);
  dwell::SetThreshold(20ms);
  TimeCaptures("a slow event's capture, after a sleep", [] { std::this_thread::sleep_for(25ms); });
  TimeCaptures("after a sleep, with cold caches", [] {
    std::this_thread::sleep_for(25ms);
    EvictCaches();
  });
  TimeCaptures("after a spin that was sampled, cold", [] {
    Spin(30ms);
    EvictCaches();
  });
}
