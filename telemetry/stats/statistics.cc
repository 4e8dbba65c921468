#include "telemetry/stats/statistics.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "telemetry/stats/series_reader.h"

namespace dwell::internal {
namespace {

bool ComesBefore(const EventStats& a, const EventStats& b) {
  return std::tie(a.resource, a.event) < std::tie(b.resource, b.event);
}

}  // namespace

void Statistics::Collect(const Filter& filter) {
  if (detached_) return;
  SeriesReader reader(segment_);
  segment_.ForEachThread([&](std::size_t /*index*/, ThreadSlot& slot) {
    const std::size_t process = SlotOwner::Process(slot.owner.load());
    if (process != filter.process.value_or(process) ||
        processes_.PidOf(process) == Processes::kNone)
      return;
    segment_.ForEachSeries(slot, [&](Series& series) {
      const SeriesId id = series.id;
      const Key key{process, id.resource(), id.type()};
      if (key.resource != filter.resource.value_or(key.resource) ||
          key.type != filter.type.value_or(key.type))
        return;
      reader.TakeNew(series, filter.writer_is_dead, [&](const SeriesTotals& fresh) {
        mutex_.AssumeHeld();
        Add(key, fresh);
      });
    });
  });
}

// A series that is known goes on growing for a while after new ones are refused. Both leave some of
// the budget for the lines that tell of it.
void Statistics::Add(const Key& key, const SeriesTotals& fresh) {
  const std::size_t eighths = entries_.contains(key) ? 7 : 5;
  if (budget_.used() + 3 * fresh.bytes() <= budget_.limit() / 8 * eighths) {
    Entry& entry = entries_[key];
    // All that can fail comes first, so that a second try adds nothing twice.
    const std::array periods = {&entry.lifetime, &entry.window, &entry.interval};
    for (SeriesTotals* totals : periods) totals->MakeRoomFor(fresh);
    for (SeriesTotals* totals : periods) totals->Add(fresh);
    return Recharge(entry);
  }
  segment_.header().reached_limit.store(1);
  if (const auto process = processes_.Find(key.process))
    process->Count(format::HealthCounter::kUnrecorded, fresh.events());
}

void Statistics::Recharge(Entry& entry) {
  const std::size_t bytes = entry.lifetime.bytes() + entry.window.bytes() + entry.interval.bytes();
  budget_.Take(bytes);
  budget_.Give(std::exchange(entry.charged_bytes, bytes));
}

EventStats Statistics::ToStats(const Key& key, const SeriesTotals& totals) const {
  return totals.ToStats(key.resource, key.type, names_, rate_);
}

void Statistics::DiscardNew() {
  const MutexLock lock(mutex_);
  SeriesReader reader(segment_);
  segment_.ForEachThread([&](std::size_t /*index*/, ThreadSlot& slot) {
    segment_.ForEachSeries(slot, [&](Series& series) {
      reader.TakeNew(series, /*writer_is_dead=*/false, [](const SeriesTotals& /*fresh*/) {});
    });
  });
}

void Statistics::Detach() {
  const MutexLock lock(mutex_);
  detached_ = true;
}

void Statistics::Collect() {
  const MutexLock lock(mutex_);
  Collect({});
}

void Statistics::AddFound(std::size_t process, SeriesId id, const SeriesTotals& found) {
  const MutexLock lock(mutex_);
  if (processes_.PidOf(process) != Processes::kNone)
    Add({process, id.resource(), id.type()}, found);
}

void Statistics::CollectFromDead(std::size_t process) {
  const MutexLock lock(mutex_);
  Collect({.process = process, .writer_is_dead = true});
}

void Statistics::StartWindow(std::optional<int> resource) {
  const MutexLock lock(mutex_);
  Collect({.resource = resource});
  for (auto& [key, entry] : entries_) {
    if (key.resource != resource.value_or(key.resource)) continue;
    entry.window = {};
    Recharge(entry);
  }
}

std::vector<EventStats> Statistics::Read(std::optional<int> resource, Period period) {
  const MutexLock lock(mutex_);
  Collect({.resource = resource});
  std::map<Key, std::vector<const SeriesTotals*>> parts;
  for (const auto& [key, entry] : entries_) {
    if (key.resource != resource.value_or(key.resource)) continue;
    parts[{0, key.resource, key.type}].push_back(period == Period::kWindow ? &entry.window
                                                                           : &entry.lifetime);
  }
  std::vector<EventStats> events;
  for (const auto& [key, of_processes] : parts) {
    SeriesTotals merged;
    for (const SeriesTotals* part : of_processes) merged.Add(*part);
    events.push_back(ToStats(key, merged));
  }
  std::sort(events.begin(), events.end(), ComesBefore);
  return events;
}

EventStats Statistics::ReadLifetime(std::size_t process, SeriesId id) {
  const MutexLock lock(mutex_);
  const Key key{process, id.resource(), id.type()};
  // Collecting visits every thread, and a few more events change nothing of what is usual.
  constexpr std::uint64_t kManyEvents = 100'000;
  auto found = entries_.find(key);
  if (found == entries_.end() || found->second.lifetime.events() < kManyEvents) {
    Collect({process, key.resource, key.type});
    found = entries_.find(key);
  }
  return found != entries_.end() ? ToStats(key, found->second.lifetime) : ToStats(key, {});
}

Statistics::Counts Statistics::CountsOf(std::size_t process) {
  const MutexLock lock(mutex_);
  Counts counts;
  for (auto it = entries_.lower_bound({process, 0, {}});
       it != entries_.end() && it->first.process == process; ++it) {
    counts.events += it->second.lifetime.events();
    counts.slow += it->second.lifetime.slow;
  }
  return counts;
}

std::vector<Statistics::Summary> Statistics::TakeSummaries(std::size_t process, bool last) {
  const MutexLock lock(mutex_);
  Collect({.process = process});
  std::vector<Summary> summaries;
  std::vector<Entry*> summarised;
  for (auto& [key, entry] : entries_) {
    if (key.process != process || (entry.interval.empty() && !last)) continue;
    summaries.push_back({ToStats(key, entry.lifetime), ToStats(key, entry.interval)});
    summarised.push_back(&entry);
  }
  // Only now, so that a failed allocation leaves the intervals for the next try.
  for (Entry* entry : summarised) {
    entry->interval = {};
    Recharge(*entry);
  }
  std::sort(summaries.begin(), summaries.end(),
            [](const Summary& a, const Summary& b) { return ComesBefore(a.lifetime, b.lifetime); });
  return summaries;
}

void Statistics::Retire(std::size_t process) {
  const MutexLock lock(mutex_);
  for (auto it = entries_.lower_bound({process, 0, {}});
       it != entries_.end() && it->first.process == process; it = entries_.erase(it)) {
    Entry& retired = entries_[{kRetired, it->first.resource, it->first.type}];
    retired.lifetime.Add(it->second.lifetime);
    retired.window.Add(it->second.window);
    Recharge(retired);
    budget_.Give(it->second.charged_bytes);
  }
}

}  // namespace dwell::internal
