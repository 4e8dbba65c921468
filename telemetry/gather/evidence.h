// What the gatherers found out about events while they ran, kept until the reporter asks.

#ifndef DWELL_TELEMETRY_GATHER_EVIDENCE_H_
#define DWELL_TELEMETRY_GATHER_EVIDENCE_H_

#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "telemetry/gather/lock_chain.h"
#include "telemetry/gather/thread_wait.h"
#include "telemetry/os/mutex.h"

namespace dwell::internal {

// One call that a thread was seen in.
struct SeenWait {
  // A lock may change hands, and its holder may go from one thing to the next. This keeps the chain
  // that held for most of the time, by Boyer and Moore's majority vote.
  void NoteLocks(LockChain chain, Tick age_ticks);
  ThreadWait wait;
  std::optional<Bucket> bucket;
  Tick ticks = 0;  // About how much of the event it took.
  Stack stack;
  LockChain locks;
  Tick locks_lead_ticks = 0;
  Tick locks_seen_at_age_ticks = 0;
};

struct StackSample {
  std::int64_t monotonic_ns = 0;
  Stack stack;
};

// Of one event.
struct Evidence {
  static constexpr std::size_t kMaxWaits = 8;
  static constexpr std::size_t kMaxStacks = 256;
  static constexpr std::size_t kMaxClients = 8;

  // Null if it has not been seen.
  SeenWait* Find(const ThreadWait& wait);
  // For a look at the event.
  void AddWait(const ThreadWait& wait, const RunningEvent& event);
  // The wait that took longest, of those within the bucket if there are any. Null if there is none.
  const SeenWait* LongestWait(std::optional<Bucket> bucket = std::nullopt) const;
  // Moves the unconfirmed samples up to `monotonic_ns` into `stacks`, and forgets the rest.
  void ConfirmSamples(std::int64_t monotonic_ns);

  std::vector<SeenWait> waits;  // Of a thread that was not running.
  std::optional<ThreadWait> latest_wait;
  Tick looked_at_age_ticks = 0;
  std::map<Stack, std::uint64_t> stacks;
  std::map<Stack, std::optional<Bucket>> stack_buckets;  // Where that is known: the one it was in.
  std::vector<StackSample> unconfirmed;  // The event may have ended before these were taken.
  std::uint64_t samples_lost = 0;
  std::chrono::nanoseconds sample_period{0};  // 0 unless it was sampled.
  bool samples_kernel = false;
  LockChain spin_lock;
  std::string stacks_missing;
  std::map<int, std::string> clients;  // By descriptor.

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
  static constexpr std::size_t kMaxEvents = 512;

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
  std::list<std::pair<EventKey, Evidence>> kept_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_EVIDENCE_H_
