#include "telemetry/gather/evidence.h"

#include <algorithm>
#include <utility>

namespace dwell::internal {

void Evidence::AddWait(const ThreadWait& wait) {
  latest_wait = wait;
  for (auto& [known, looks] : waits) {
    if (known == wait) return void(++looks);
  }
  if (waits.size() < kMaxWaits) waits.emplace_back(wait, 1);
}

std::optional<ThreadWait> Evidence::CommonestWait() const {
  std::optional<ThreadWait> commonest;
  int most = 0;
  for (const auto& [wait, looks] : waits) {
    if (wait.running() || looks <= most) continue;
    commonest = wait;
    most = looks;
  }
  return commonest;
}

void Evidence::ConfirmSamples(std::int64_t monotonic_ns) {
  for (StackSample& sample : std::exchange(unconfirmed, {})) {
    if (sample.monotonic_ns > monotonic_ns) continue;
    if (stacks.size() < kMaxStacks || stacks.contains(sample.stack)) {
      ++stacks[std::move(sample.stack)];
    } else {
      ++samples_lost;
    }
  }
}

Evidence& EvidenceStore::Find(EventKey event) {
  for (auto& [key, evidence] : kept_) {
    if (key == event) return evidence;
  }
  if (kept_.size() == kMaxEvents) {
    // A stuck event is old, but its record is still to come.
    const auto spare = std::find_if(kept_.begin(), kept_.end(), [](const auto& each) {
      return each.second.stuck_records == 0;
    });
    kept_.erase(spare != kept_.end() ? spare : kept_.begin());
  }
  return kept_.emplace_back(event, Evidence()).second;
}

Evidence EvidenceStore::Take(EventKey event) {
  const MutexLock lock(mutex_);
  const auto found = std::find_if(kept_.begin(), kept_.end(),
                                  [&](const auto& each) { return each.first == event; });
  if (found == kept_.end()) return {};
  Evidence evidence = std::move(found->second);
  kept_.erase(found);
  return evidence;
}

}  // namespace dwell::internal
