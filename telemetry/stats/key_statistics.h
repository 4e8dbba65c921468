// The statistics of the heaviest keys, by name. It also frees the slots of the lightest;
// segment/keys.h has the method. For one thread at a time.

#ifndef DWELL_TELEMETRY_STATS_KEY_STATISTICS_H_
#define DWELL_TELEMETRY_STATS_KEY_STATISTICS_H_

#include <array>
#include <map>
#include <string>
#include <vector>

#include "dwell/snapshot.h"
#include "telemetry/os/memory_budget.h"
#include "telemetry/segment/segment.h"
#include "telemetry/stats/histogram.h"

namespace dwell::internal {

class KeyStatistics {
 public:
  // For each type of key, of events and of flows. The rest are merged.
  static constexpr std::size_t kMostListed = 64;

  enum class Span : std::uint8_t { kLifetime, kWindow, kInterval };

  KeyStatistics(Segment segment, const Names& names, MemoryBudget& budget, TickRate rate)
      : segment_(segment), names_(names), budget_(budget), rate_(rate) {}

  // Empties the tables of an earlier run.
  void DiscardAll();

  bool is_in_use() const { return !types_.empty(); }

  // `id` is that of a key's series.
  void Add(SeriesId id, const SeriesTotals& fresh);

  // Whether FreeSlots has anything to do.
  bool IsShortOfSlots() const;
  // Call it about once a second, just after all that is new was added. It closes slots at one call,
  // and frees them at the next, once nothing more can be added to them.
  void FreeSlots();

  // Empty if the key has no slot any more.
  std::string NameOf(KeyId id);

  std::vector<KeyStats> Read(Span span);
  void StartAgain(Span span);

 private:
  using Misses = std::array<std::uint64_t, KeyVotes::kBins>;

  struct Entry {
    SeriesTotals totals[3][2];  // By span; then of events, and of flows.
    std::size_t bin = 0;
    std::size_t slot = KeyTable::kOtherSlot;
    std::uint64_t missed = 0;  // At most, before it last got its slot.
    bool has_whole_interval = true;
    double weight = 0;  // How much it has been used of late.
    std::size_t charged_bytes = 0;
  };

  struct Type {
    std::map<std::string, Entry, std::less<>> entries;
    std::array<std::string, KeyTable::kSlots> names;  // By slot, as far as they have been seen.
    std::array<bool, KeyTable::kSlots> is_known = {};
    std::vector<std::size_t> closed_slots;
    Misses before_run = {};
    Misses before_interval = {};
    Misses forgotten = {};  // The counts of keys whose entries were merged into "(other)".
  };

  KeyTable* TableOf(std::size_t type) const {
    return segment_.Find(segment_.header().keys[type].Load());
  }

  // Since the segment was made, and of all threads.
  std::uint64_t MissesIn(std::size_t type, std::size_t bin) const;
  Misses AllMisses(std::size_t type) const;
  Entry& EntryAt(std::size_t type, std::size_t slot);
  void Recharge(Entry& entry);
  void CloseLightest(std::size_t type, KeyTable& table);
  void ForgetLightest(Type& own);
  void List(std::size_t type, bool of_flows, Span span, const Misses& misses,
            std::vector<KeyStats>& list);

  const Segment segment_;
  const Names& names_;
  MemoryBudget& budget_;
  const TickRate rate_;
  std::map<std::size_t, Type> types_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_STATS_KEY_STATISTICS_H_
