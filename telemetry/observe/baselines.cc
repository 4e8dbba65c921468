#include "telemetry/observe/baselines.h"

#include <algorithm>
#include <numeric>

namespace dwell::internal {

Baselines::Baselines(const RunSetup& setup, RunState& state)
    : setup_(setup),
      state_(state),
      counters_per_thread_(static_cast<int>(setup.counters().plan().counters().size())),
      descriptors_left_(setup.options.limits.descriptors),
      counter_tracks_(counters_per_thread_ > 0 ? descriptors_left_ / counters_per_thread_ : 0),
      tracks_(setup.observer_reads_threads() ? state.shares.threads : 0) {}

bool Baselines::TakeDescriptors(int count) noexcept {
  if (descriptors_left_ < count || !HasDescriptorFor(Purpose::kCounter)) return false;
  descriptors_left_ -= count;
  return true;
}

bool Baselines::Attach(std::size_t index, int pid, int tid) noexcept {
  {
    const MutexLock lock(mutex_);
    while (tracks_.size() <= index) {
      if (tracks_.Append() == nullptr) return false;
      state_.budget.Take(sizeof(Track));
    }
  }
  Detach(index);
  Track& track = tracks_[index];
  // Where there are counters, they come first: open files only make a reading cheaper.
  const bool spare =
      counters_per_thread_ == 0 || descriptors_left_ > setup_.options.limits.descriptors * 3 / 4;
  track.keeps_files = spare && TakeDescriptors(ThreadFiles::kFileCount);
  track.files.Attach(pid, tid, track.keeps_files);
  track.attached = true;
  track.tried_counters = track.waits_for_cpu = false;
  track.state = 0;

  const MutexLock lock(mutex_);
  track.tid = tid;
  track.size = 0;
  std::iota(track.order.begin(), track.order.end(), 0);
  track.counters = nullptr;
  track.missing.fill(pmu::Missing::kNotRead);
  track.usual = {};
  return true;
}

void Baselines::Detach(std::size_t index) noexcept {
  if (index >= tracks_.size() || !tracks_[index].attached) return;
  Track& track = tracks_[index];
  track.attached = false;
  track.files.Close();
  if (track.keeps_files) descriptors_left_ += ThreadFiles::kFileCount;
  CloseCounters(track);
}

void Baselines::OpenCounters(Track& track) noexcept {
  CounterTrack* free = std::find_if(counter_tracks_.begin(), counter_tracks_.end(),
                                    [](const CounterTrack& each) { return !each.in_use; });
  if (free == counter_tracks_.end()) {
    const bool affordable = state_.budget.used() + sizeof(CounterTrack) < state_.budget.limit() / 2;
    free = affordable ? counter_tracks_.Append() : nullptr;
    if (free != nullptr) state_.budget.Take(sizeof(CounterTrack));
  }
  const bool opens = free != nullptr && TakeDescriptors(counters_per_thread_);
  if (opens) free->set.OpenForThread(setup_.counters().plan(), track.tid);

  const MutexLock lock(mutex_);
  track.missing.fill(pmu::Missing::kNoDescriptors);
  if (!opens) return;
  for (std::size_t i = 0; i < setup_.counters().plan().entries().size(); ++i)
    track.missing[i] = free->set.WhyMissing(i);
  for (Track& other : tracks_) {
    if (other.counters == free) other.counters = nullptr;
  }
  for (pmu::Reading& reading : free->readings) reading.groups_read = 0;
  free->in_use = true;
  track.counters = free;
}

// The readings stay with the thread until another needs their place.
void Baselines::CloseCounters(Track& track) noexcept {
  if (track.counters == nullptr || !track.counters->in_use) return;
  track.counters->set.Close();
  track.counters->in_use = false;
  descriptors_left_ += counters_per_thread_;
}

// Returns the place for the next reading. Of a run in which nothing changed, only the two ends
// stay. Otherwise the oldest makes way. But a long event needs the three before its begin, so then
// the one goes that lies closest to its neighbours, unless it marks a change of bucket or of event.
std::size_t Baselines::MakeRoom(Track& track, const Reading& next, Tick keep_from) noexcept {
  const auto at = [&track](std::size_t age) -> const Reading& {
    return track.readings[track.order[age]];
  };
  const auto is_like_next = [&next](const Reading& other) {
    return other.state == next.state && other.position == next.position &&
           std::ranges::equal(other.usage.values, next.usage.values);
  };
  if (track.size >= 2 && is_like_next(at(track.size - 1)) && is_like_next(at(track.size - 2)))
    return track.order[track.size - 1];
  if (track.size < kKept) return track.order[track.size++];

  std::size_t evicted = 0;
  Tick least_loss = UINT64_MAX;
  for (std::size_t i = 4; keep_from != kNoTick && at(3).at > keep_from && i + 2 < kKept; ++i) {
    Tick loss = at(i + 1).at - at(i - 1).at;
    for (const Reading* other : {&at(i - 1), &at(i + 1)}) {
      if (other->position != at(i).position)
        loss *= other->position.depth != at(i).position.depth ? 64 : 4;
    }
    if (loss < least_loss) evicted = i;
    least_loss = std::min(loss, least_loss);
  }
  std::rotate(track.order.begin() + evicted, track.order.begin() + evicted + 1, track.order.end());
  return track.order.back();
}

std::span<const Reading> Baselines::CopyReadings(std::size_t index,
                                                 std::span<Reading, kKept> room) const noexcept {
  const Track& track = tracks_[index];
  for (std::size_t i = 0; i < track.size; ++i) room[i] = track.readings[track.order[i]];
  return room.first(track.size);
}

bool Baselines::Read(std::size_t index, const Moment& moment) noexcept {
  Track& track = tracks_[index];
  DWELL_ASSERT(track.attached);
  const Reading* last = track.size > 0 ? &track.readings[track.order[track.size - 1]] : nullptr;
  const Tick began = Now();
  Reading reading{};
  using enum ThreadFiles::Detail;
  const ThreadFiles::Detail detail = !moment.in_long_event                     ? kAll
                                     : moment.times_suffice && last != nullptr ? kTimes
                                                                               : kFreshState;
  if (!track.files.Read(last, detail, reading)) return true;
  reading.at = began;
  reading.position = moment.position;

  // The reading above has shown that the thread belongs to its process.
  const bool opens = counters_per_thread_ > 0 && !moment.has_own_counters && !track.tried_counters;
  if (opens) OpenCounters(track);
  if (moment.has_own_counters) CloseCounters(track);
  track.tried_counters = !moment.has_own_counters;
  pmu::Reading counts;
  counts.groups_read = 0;
  // Counts that begin after a slow opening would not go with this reading.
  if (track.counters != nullptr && track.counters->in_use && !opens) {
    if (!HasOwnDescriptorTable()) track.counters->set.DropLostGroups();
    track.counters->set.Read(counts);
  }

  const double ran_us =
      last != nullptr ? static_cast<double>(reading.usage.Since(last->usage)[Usage::kCpuNs]) / 1e3
                      : 0;
  // Without its state, a thread that hardly ran is taken to be waiting until the next reading.
  track.waits_for_cpu = last != nullptr && (reading.state == 'R' || detail == kTimes) &&
                        ran_us < state_.rate.Us(reading.at - last->at) / 8;
  if (!track.last_moment.in_long_event) track.waited_ticks = 0;
  if (last != nullptr) {
    const auto waited_ns =
        std::min<std::uint64_t>(reading.usage.Since(last->usage)[Usage::kRunqueueNs], INT64_MAX);
    track.waited_ticks += state_.rate.Ticks(std::chrono::nanoseconds(waited_ns));
    const bool stays_ready = track.waits_for_cpu && track.state == 'R' && reading.state == 'R';
    track.ready_ticks = stays_ready ? track.ready_ticks + (reading.at - last->at) : 0;
  }
  track.state = reading.state;

  const MutexLock lock(mutex_);
  const Moment before = std::exchange(track.last_moment, moment);
  if (last != nullptr && !before.in_long_event && !moment.in_long_event &&
      before.slow_events == moment.slow_events) {
    const pmu::Reading* last_counts =
        track.counters != nullptr ? &track.counters->readings[last - track.readings] : nullptr;
    track.usual.Add(*last, reading, setup_.counters().plan(), last_counts, &counts);
  }
  const bool first = last == nullptr;
  const std::size_t place = MakeRoom(track, reading, moment.keep_from);
  track.readings[place] = reading;
  if (track.counters != nullptr) track.counters->readings[place] = counts;
  return opens || first;
}

ThreadHistory Baselines::HistoryOf(int index, int tid) const {
  ThreadHistory history;
  history.missing.fill(pmu::Missing::kNotRead);
  // Before the lock is taken, since the allocator may block.
  history.readings.reserve(kKept);
  if (counters_per_thread_ > 0) history.counters.reserve(kKept);

  const MutexLock lock(mutex_);
  if (index < 0 || static_cast<std::size_t>(index) >= tracks_.size() || tracks_[index].tid != tid)
    return history;
  const Track& track = tracks_[index];
  for (const std::size_t place : std::span(track.order).first(track.size)) {
    history.readings.push_back(track.readings[place]);
    if (track.counters != nullptr) history.counters.push_back(track.counters->readings[place]);
  }
  history.missing = track.missing;
  history.usual = track.usual;
  return history;
}

}  // namespace dwell::internal
