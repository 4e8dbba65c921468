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
      const Key key{process, id.resource(), id.type(), id.kind()};
      const bool is_of_key = key.kind >= SeriesKind::kKeyOfEvents;
      if (key.resource != filter.resource.value_or(key.resource) ||
          key.type != filter.type.value_or(key.type) ||
          (filter.resource && key.kind != SeriesKind::kEvent) || (filter.only_keys && !is_of_key))
        return;
      reader.TakeNew(series, filter.writer_is_dead, [&](const SeriesTotals& fresh) {
        mutex_.AssumeHeld();
        is_of_key ? keys_.Add(id, fresh) : Add(key, fresh);
      });
    });
  });
}

// A series that is known goes on growing for a while after new ones are refused. Both leave some of
// the budget for the lines that tell of it.
void Statistics::Add(const Key& key, const SeriesTotals& fresh) {
  std::map<Key, Entry>& entries = key.kind == SeriesKind::kEvent ? entries_ : flow_entries_;
  const std::size_t eighths = entries.contains(key) ? 7 : 5;
  if (budget_.used() + 3 * fresh.bytes() <= budget_.limit() / 8 * eighths) {
    Entry& entry = entries[key];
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
  keys_.DiscardAll();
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
  Collect({.resource = flow_entries_.empty() && !keys_.is_in_use() ? resource : std::nullopt});
  keys_.StartAgain(KeyStatistics::Span::kWindow);
  for (auto& [key, entry] : flow_entries_) {
    entry.window = {};
    Recharge(entry);
  }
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
  if (segment_.is_in_file()) {
    segment_.ForEachThread([this](std::size_t /*index*/, ThreadSlot& slot) {
      segment_.ForEachSeries(slot, [this](Series& series) { MarkSummarised(segment_, series); });
    });
  }
  std::sort(summaries.begin(), summaries.end(),
            [](const Summary& a, const Summary& b) { return ComesBefore(a.lifetime, b.lifetime); });
  return summaries;
}

std::map<std::size_t, FlowStats> Statistics::FlowsIn(SeriesTotals Entry::*period) const {
  std::map<std::size_t, FlowStats> flows;
  std::map<std::pair<std::size_t, std::size_t>, Histogram> waits;  // By flow type and cell.
  for (const auto& [key, entry] : flow_entries_) {
    const bool is_stage = key.kind == SeriesKind::kStage;
    const std::size_t type = (is_stage ? key.resource : Index(key.type)) % kMaxFlowTypes;
    FlowStats& flow = flows[type];
    flow.flow = names_.Of(static_cast<FlowType>(type));
    flow.slow += (entry.*period).slow;
    for (const auto& [cell, histogram] : (entry.*period).cells) {
      if (cell == kUnendedCell) {
        flow.unended = histogram.count;
      } else if (cell >= kFirstBucketCell) {
        waits[{type, cell}].Add(histogram);
      } else if (is_stage) {
        FlowStats::Stage& stage = flow.stages[std::string(names_.Of(key.type))];
        (cell == kCostCell ? stage.cost : stage.delay) = histogram.ToDistribution(rate_);
      } else {
        (cell == kCostCell ? flow.total : flow.tail) = histogram.ToDistribution(rate_);
      }
    }
    flow.count = flow.total.count;
  }
  for (const auto& [place, histogram] : waits) {
    flows[place.first].waits.emplace(names_.Of(BucketAt(place.second - kFirstBucketCell)),
                                     histogram.ToDistribution(rate_));
  }
  return flows;
}

std::vector<FlowStats> Statistics::ReadFlows(Period period) {
  const MutexLock lock(mutex_);
  std::vector<FlowStats> flows;
  for (auto& [type, flow] : FlowsIn(period == Period::kWindow ? &Entry::window : &Entry::lifetime))
    flows.push_back(std::move(flow));
  std::ranges::sort(flows, {}, &FlowStats::flow);
  return flows;
}

std::vector<KeyStats> Statistics::ReadKeys(Period period) {
  const MutexLock lock(mutex_);
  return keys_.Read(period == Period::kWindow ? KeyStatistics::Span::kWindow
                                              : KeyStatistics::Span::kLifetime);
}

std::vector<std::pair<FlowStats, FlowStats>> Statistics::TakeFlowSummaries(bool last) {
  const MutexLock lock(mutex_);
  std::map<std::size_t, FlowStats> lifetimes = FlowsIn(&Entry::lifetime);
  std::vector<std::pair<FlowStats, FlowStats>> summaries;
  for (auto& [type, interval] : FlowsIn(&Entry::interval)) {
    if (last || interval.count + interval.unended + interval.stages.size() > 0)
      summaries.emplace_back(std::move(lifetimes[type]), std::move(interval));
  }
  for (auto& [key, entry] : flow_entries_) {
    entry.interval = {};
    Recharge(entry);
  }
  return summaries;
}

std::vector<KeyStats> Statistics::TakeKeySummaries() {
  const MutexLock lock(mutex_);
  std::vector<KeyStats> keys = keys_.Read(KeyStatistics::Span::kInterval);
  keys_.StartAgain(KeyStatistics::Span::kInterval);
  return keys;
}

std::string Statistics::NameOf(KeyId key) {
  const MutexLock lock(mutex_);
  return keys_.NameOf(key);
}

bool Statistics::FreeKeySlots() {
  const MutexLock lock(mutex_);
  if (detached_ || !keys_.IsShortOfSlots()) return false;
  Collect({.only_keys = true});
  keys_.FreeSlots();
  return true;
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
