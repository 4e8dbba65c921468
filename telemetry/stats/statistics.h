// The statistics of all threads, merged by resource and event type. Safe from any thread.

#ifndef DWELL_TELEMETRY_STATS_STATISTICS_H_
#define DWELL_TELEMETRY_STATS_STATISTICS_H_

#include <map>
#include <optional>
#include <vector>

#include "dwell/snapshot.h"
#include "telemetry/os/memory_budget.h"
#include "telemetry/os/mutex.h"
#include "telemetry/state/processes.h"
#include "telemetry/stats/histogram.h"
#include "telemetry/stats/key_statistics.h"

namespace dwell::internal {

class Statistics {
 public:
  struct Summary {
    EventStats lifetime;
    EventStats interval;
  };

  struct Counts {
    std::uint64_t events = 0;
    std::uint64_t slow = 0;
  };

  Statistics(Segment segment, const Names& names, Processes& processes, MemoryBudget& budget,
             TickRate rate)
      : segment_(segment),
        names_(names),
        processes_(processes),
        budget_(budget),
        rate_(rate),
        keys_(segment, names, budget, rate) {}

  // Passes over what an earlier run left untaken.
  void DiscardNew();
  // Takes nothing more from the segment, which is about to have another reader.
  void Detach();
  // Takes what is new. It must be called every few seconds, since the threads' bins wrap.
  void Collect();

  // Adds what only the observer knows: a slow event that its thread took for a fast one, or time
  // that was not measured.
  void AddFound(std::size_t process, SeriesId id, const SeriesTotals& found);

  // These merge all processes. An empty `resource` means all of them.
  void StartWindow(std::optional<int> resource);
  std::vector<EventStats> Read(std::optional<int> resource, Period period);

  // Once the series has many events, this is as of the last call that took anything.
  EventStats ReadLifetime(std::size_t process, SeriesId id);
  // As of the last call that took anything.
  Counts CountsOf(std::size_t process);

  // Ends the process's interval. It lists the series that had events in it, or all if `last`.
  std::vector<Summary> TakeSummaries(std::size_t process, bool last);
  // The same for flows and keys, which only an embedded host has. Any resource's window is theirs.
  // They are as of the last call that took all that was new.
  std::vector<FlowStats> ReadFlows(Period period);
  std::vector<KeyStats> ReadKeys(Period period);
  // The first of each pair is since Start.
  std::vector<std::pair<FlowStats, FlowStats>> TakeFlowSummaries(bool last);
  std::vector<KeyStats> TakeKeySummaries();

  // Empty if the key has no slot any more.
  std::string NameOf(KeyId key);
  // For about once a second. Returns whether there will be more to do.
  bool FreeKeySlots();

  // Takes the last of a process that has ended.
  void CollectFromDead(std::size_t process);
  // Keeps its figures only in the merged ones, so that another process can have its index.
  void Retire(std::size_t process);

 private:
  struct Key {
    auto operator<=>(const Key&) const = default;

    std::size_t process;
    int resource;  // These two are the row and the column, for another kind than events.
    EventType type;
    SeriesKind kind = SeriesKind::kEvent;
  };

  // An empty member matches any.
  struct Filter {
    std::optional<std::size_t> process = {};
    std::optional<int> resource = {};
    std::optional<EventType> type = {};
    bool writer_is_dead = false;
    bool only_keys = false;
  };

  struct Entry {
    SeriesTotals lifetime;
    SeriesTotals window;
    SeriesTotals interval;
    std::size_t charged_bytes = 0;
  };

  static constexpr std::size_t kRetired = SIZE_MAX;  // As a Key's process.

  void Collect(const Filter& filter) DWELL_REQUIRES(mutex_);
  void Add(const Key& key, const SeriesTotals& fresh) DWELL_REQUIRES(mutex_);
  void Recharge(Entry& entry);
  std::map<std::size_t, FlowStats> FlowsIn(SeriesTotals Entry::*period) const
      DWELL_REQUIRES(mutex_);
  EventStats ToStats(const Key& key, const SeriesTotals& totals) const;

  const Segment segment_;
  const Names& names_;
  Processes& processes_;
  MemoryBudget& budget_;
  const TickRate rate_;

  Mutex mutex_;
  bool detached_ DWELL_GUARDED_BY(mutex_) = false;
  std::map<Key, Entry> entries_ DWELL_GUARDED_BY(mutex_);
  std::map<Key, Entry> flow_entries_ DWELL_GUARDED_BY(mutex_);
  KeyStatistics keys_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_STATS_STATISTICS_H_
