#include "telemetry/gather/evidence.h"

#include <algorithm>
#include <utility>

namespace dwell::internal {

void SeenWait::NoteLocks(LockChain chain, Tick age_ticks) {
  if (chain.links.empty()) return;
  const Tick since_ticks =
      age_ticks - std::min(std::exchange(locks_seen_at_age_ticks, age_ticks), age_ticks);
  const auto gist = [](const LockChain::Link& link) {
    const ThreadView* holder = link.holder ? &*link.holder : nullptr;
    return holder == nullptr ? std::tuple(0, 0, std::uint64_t{0})
                             : std::tuple(holder->pid, holder->tid,
                                          holder->wait ? holder->wait->stack_pointer : 0);
  };
  const bool is_same = std::ranges::equal(chain.links, locks.links, {}, gist, gist);
  if (!is_same && !chain.is_deadlock && locks_lead_ticks > since_ticks) {
    locks_lead_ticks -= since_ticks;
    return;
  }
  locks_lead_ticks = is_same ? locks_lead_ticks + since_ticks
                             : since_ticks - std::min(locks_lead_ticks, since_ticks);
  // At the last look the others may have finished.
  if (!is_same || locks.others.empty() || (!chain.others.empty() && !locks.IsComplete()))
    locks = std::move(chain);
}

SeenWait* Evidence::Find(const ThreadWait& wait) {
  const auto found =
      std::ranges::find_if(waits, [&wait](const SeenWait& seen) { return seen.wait.IsLike(wait); });
  return found != waits.end() ? &*found : nullptr;
}

// A look stands for the time since the last.
void Evidence::AddWait(const ThreadWait& wait, const RunningEvent& event) {
  latest_wait = wait;
  const Tick ticks = event.age_ticks - std::min(looked_at_age_ticks, event.age_ticks);
  looked_at_age_ticks = event.age_ticks;
  if (wait.running()) return;
  SeenWait* seen = Find(wait);
  if (seen == nullptr) {
    if (waits.size() == kMaxWaits)
      waits.erase(std::ranges::min_element(waits, {}, &SeenWait::ticks));
    seen = &waits.emplace_back();
    seen->wait = wait;
    seen->bucket = event.open_bucket;
  }
  seen->ticks += ticks;
}

const SeenWait* Evidence::LongestWait(std::optional<Bucket> bucket) const {
  const auto longest = std::ranges::max_element(waits, {}, [bucket](const SeenWait& seen) {
    return std::pair(bucket && seen.bucket == bucket, seen.ticks);
  });
  return longest != waits.end() ? &*longest : nullptr;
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
