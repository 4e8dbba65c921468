// What the gatherers found out about events while they ran, kept until the reporter asks.

#ifndef DWELL_TELEMETRY_GATHER_EVIDENCE_H_
#define DWELL_TELEMETRY_GATHER_EVIDENCE_H_

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "telemetry/gather/stack_sampler.h"
#include "telemetry/gather/thread_wait.h"
#include "telemetry/os/mutex.h"

namespace dwell::internal {

// Of one event.
struct Evidence {
  static constexpr std::size_t kMaxWaits = 8;
  static constexpr std::size_t kMaxStacks = 256;

  void AddWait(const ThreadWait& wait);
  // The wait that was seen most often, leaving out looks at a running thread.
  std::optional<ThreadWait> CommonestWait() const;
  // Moves the unconfirmed samples up to `monotonic_ns` into `stacks`, and forgets the rest.
  void ConfirmSamples(std::int64_t monotonic_ns);

  std::vector<std::pair<ThreadWait, int>> waits;
  std::optional<ThreadWait> latest_wait;
  std::map<Stack, std::uint64_t> stacks;
  std::vector<StackSample> unconfirmed;  // The event may have ended before these were taken.
  std::uint64_t samples_lost = 0;
  std::string stacks_missing;

  int stuck_records = 0;
  std::uint64_t first_stuck_age_ticks = 0;
};

// Names an event within a run.
struct EventKey {
  auto operator<=>(const EventKey&) const = default;

  int thread_index;
  std::uint64_t seq;
};

// Safe from any thread, and bounded: the oldest makes way.
class EvidenceStore {
 public:
  static constexpr std::size_t kMaxEvents = 128;

  // Calls change(Evidence&) on the event's evidence, which is made if need be. It holds the lock,
  // so `change` must not wait for anything.
  template <typename Change>
  void Update(EventKey event, const Change& change) {
    const MutexLock lock(mutex_);
    change(Find(event));
  }

  Evidence Take(EventKey event);

 private:
  Evidence& Find(EventKey event) DWELL_REQUIRES(mutex_);

  Mutex mutex_;
  std::deque<std::pair<EventKey, Evidence>> kept_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_EVIDENCE_H_
