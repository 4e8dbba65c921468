// The broker of docs/walkthrough.md. For 5 s it publishes 5,000 messages a second, while a
// compactor sorts its index each second. With --fixed, the compactor sorts outside the lock.

#include <dwell/dwell.h>
#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <mutex>
#include <random>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

using namespace std::chrono_literals;

const dwell::EventType kPublish = dwell::RegisterEvent("publish");
const dwell::EventType kCompact = dwell::RegisterEvent("compact");
const dwell::Bucket kIndex = dwell::RegisterBucket("index");

std::mutex index_mutex;
std::vector<std::uint64_t> recent;  // Message ids, since the last compaction.
std::vector<std::uint64_t> sorted;

[[gnu::noinline]] void Publish(std::uint64_t id, dwell::Tick arrived_at) {
  dwell::Event event(dwell::ProfileManager::Get(0), kPublish, arrived_at);
  event.Tag("topic", "orders");
  const dwell::Cost cost(kIndex);
  const std::lock_guard lock(index_mutex);
  recent.push_back(id);
}

[[gnu::noinline]] void Compact(bool is_fixed) {
  const dwell::Event event(dwell::ProfileManager::Get(0), kCompact);
  std::unique_lock lock(index_mutex);
  const std::vector<std::uint64_t> taken = std::exchange(recent, {});
  if (is_fixed) lock.unlock();  // Only this thread uses `sorted`.
  sorted.insert(sorted.end(), taken.begin(), taken.end());
  std::ranges::stable_sort(sorted);
}

int main(int argc, char** argv) {
  const bool is_fixed = argc > 1 && std::string_view(argv[1]) == "--fixed";
  std::mt19937_64 ids(1);
  sorted.resize(3'000'000);
  std::ranges::generate(sorted, std::ref(ids));
  std::ranges::sort(sorted);

  dwell::Options options;
  options.event_thresholds["compact"] = 1s;  // Nobody waits for it, or so its author thought.
  absl::Status status = dwell::ApplyVariables(options);
  if (status.ok()) status = dwell::Start(options);
  if (!status.ok()) std::cerr << status << '\n';
  std::jthread compactor([is_fixed] {
    pthread_setname_np(pthread_self(), "compactor");
    for (int i = 0; i < 4; ++i) {
      std::this_thread::sleep_for(1s);
      Compact(is_fixed);
    }
  });

  // Messages arrive on time, whether or not the broker keeps up.
  const dwell::Tick start = dwell::Now();
  for (int message = 0; message < 25'000; ++message) {
    const dwell::Tick arrives_at = start + dwell::ToTicks(200us * message);
    while (dwell::Now() < arrives_at) std::this_thread::sleep_for(50us);
    Publish(ids(), arrives_at);
  }
  compactor.join();
  dwell::Stop();
}
