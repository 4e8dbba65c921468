#include "telemetry/gather/parking_judge.h"

#include <algorithm>

#include "telemetry/preload/names.h"

namespace dwell::internal {
namespace {

using Park = LoopState::Park;

// Threads that have been looked at once wait this many times as long as a round took.
constexpr Tick kRestPerRound = 20;

enum class Activity : std::uint8_t { kBusy, kOnLock, kParked, kAsleep };  // The last may be any.

// Sleeping in any other call is time in the turn, such as in fsync, nanosleep or waitpid.
Activity ActivityOf(const ThreadWait& wait, Park park, std::uint32_t open_bucket) {
  if (wait.state != 'S' || wait.stopped()) return Activity::kBusy;
  if (park == Park::kRead) return Activity::kParked;
  const auto is_in = [open_bucket](preload::CallKind kind) {
    return open_bucket == static_cast<std::uint32_t>(preload::BucketOf(kind));
  };
  if (is_in(preload::CallKind::kLock)) return Activity::kOnLock;
  if (is_in(preload::CallKind::kFileIo))
    return wait.syscall == "read" ? Activity::kParked : Activity::kBusy;
  if (open_bucket != kNoBucket) return Activity::kBusy;
  if (wait.syscall.empty())
    return wait.wchan.empty() || wait.wchan.find("futex") != std::string::npos ? Activity::kAsleep
                                                                               : Activity::kBusy;
  if (wait.syscall == "io_uring_enter") return Activity::kAsleep;
  if (wait.is_on_lock) return Activity::kOnLock;
  return wait.IsWaitForWork() ? Activity::kParked : Activity::kBusy;
}

// What the thread is reading from wakes it, and so is not kept waiting.
std::vector<int> SourcesOfWork(const LoopState& loop) {
  std::vector<int> descriptors;
  for (std::size_t i = 0;
       i < std::min<std::size_t>(loop.descriptor_count.get(), LoopState::kMaxDescriptors); ++i) {
    const int fd = loop.descriptors[i].get();
    if (fd >= 0 && (loop.park.get() == Park::kNone || fd != loop.park_descriptor.get()))
      descriptors.push_back(fd);
  }
  return descriptors;
}

// Empty if that cannot be seen.
std::optional<bool> IsWorkReady(const ThreadSlot& slot, const std::vector<int>& sources,
                                const Target& target) {
  const bool is_epoll = slot.loop.is_epoll.get() != 0;
  if (sources.empty()) return false;
  if (is_epoll && slot.loop.has_signalfd.get() != 0) return std::nullopt;
  return target.IsAnyReadable(sources, is_epoll, slot.tid.load());
}

}  // namespace

bool ParkingJudge::IsDue(Segment segment, const ThreadSlot& slot, Tick now) noexcept {
  const LoopState& loop = slot.loop;
  const Tick away_since = loop.away_since.get();
  return away_since != kNoTick && away_since < now && slot.outermost.seq.load() != 0 &&
         now - away_since >= segment.header().settings.ThresholdTicks(slot.outermost.id()) / 4 &&
         (loop.park.get() == Park::kNone || loop.settled_park.get() != loop.parked_at.get());
}

void ParkingJudge::Round() {
  const Tick now = Now();
  const auto loop_of = [](const ThreadSlot& slot) {
    return std::pair(slot.owner.load(), slot.loop.id.get());
  };
  std::vector<std::pair<std::size_t, ThreadSlot*>> due;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Company> companies;
  state_.segment.ForEachThread([&](std::size_t index, ThreadSlot& slot) {
    if (slot.loop.is_held.get() != 0) WatchForWork(index, slot, now);
    if (!IsDue(state_.segment, slot, now)) return;
    due.emplace_back(index, &slot);
    companies[loop_of(slot)];
  });
  if (due.empty()) return;
  state_.segment.ForEachThread([&](std::size_t /*index*/, const ThreadSlot& slot) {
    const auto found = companies.find(loop_of(slot));
    if (found == companies.end() || slot.loop.id.get() == 0) return;
    const Tick away_since = slot.loop.away_since.get();
    ++found->second.threads;
    found->second.any_in_wait |= away_since == kNoTick;
    found->second.last_left_wait_at = std::max(found->second.last_left_wait_at, away_since);
  });

  const bool may_look_again = now >= may_look_again_at_;
  for (const auto& [index, slot] : due) {
    const Tick away_since = slot->loop.away_since.get();
    const std::shared_ptr<WatchedProcess> process =
        state_.processes.Find(SlotOwner::Process(slot->owner.load()));
    if (process == nullptr || away_since == kNoTick || away_since > now) continue;
    Absence& absence = absences_[index];
    if (absence.began_at != away_since) absence = {away_since};
    const Tick rest_ticks = std::min((now - away_since) / 16, 8 * ms_);
    if (absence.looked_at != kNoTick && (!may_look_again || now - absence.looked_at < rest_ticks))
      continue;
    const Company& company = companies[loop_of(*slot)];
    Judge({*slot, *process, absence, now,
           company.any_in_wait || company.last_left_wait_at > away_since, company.threads > 1});
    absence.looked_at = now;
  }
  // A round that seems long was more likely preempted.
  if (may_look_again)
    may_look_again_at_ = now + std::min<Tick>(Now() - now, due.size() * ms_ / 10) * kRestPerRound;
}

// Only a change counts: an edge-triggered event that the kernel has handed over shows as none.
void ParkingJudge::WatchForWork(std::size_t index, ThreadSlot& slot, Tick now) {
  LoopState& loop = slot.loop;
  const auto process = state_.processes.Find(SlotOwner::Process(slot.owner.load()));
  const Tick waits_since = loop.wait_began_at.get();
  if (process == nullptr || loop.work_came_at.get() >= waits_since ||
      loop.has_more_descriptors.get() != 0)
    return;
  const std::optional<bool> is_ready = IsWorkReady(slot, SourcesOfWork(loop), process->target());
  Tick& without_work_at = without_work_at_[index];
  if (is_ready == false) {
    without_work_at = now;
  } else {
    loop.work_came_at.set(is_ready ? std::max(without_work_at, waits_since) : waits_since);
  }
}

void ParkingJudge::Judge(const Look& look) {
  LoopState& loop = look.slot.loop;
  const Park park = loop.park.get();
  const Tick parked_at = loop.parked_at.get();
  bool can_change = false;
  Harm harm = FindHarm(look, can_change);
  PublishHarm(look, harm);

  const bool is_idle = park == Park::kCertain
                           ? harm <= Harm::kUnknown && loop.is_in_doubt.get() != 0
                           : JudgeSleep(look, harm);
  if (!is_idle) return;
  if (harm == Harm::kNone && !can_change && park != Park::kNone) loop.settled_park.set(parked_at);
  if (harm != Harm::kUnknown) return;
  const Tick from =
      std::max(look.absence.looked_at, park != Park::kNone ? parked_at : loop.idle_from.get());
  if (from != kNoTick && from < look.now)
    state_.statistics.AddFound(look.process.index(), look.slot.outermost.id(),
                               {.unmeasured_ticks = look.now - from});
}

ParkingJudge::Harm ParkingJudge::FindHarm(const Look& look, bool& can_change) const {
  const LoopState& loop = look.slot.loop;
  if (look.is_attended) return Harm::kNone;
  if (loop.OwesAnswer(look.is_shared, ms_)) return Harm::kAnswerIsOwed;

  const std::vector<int> sources = SourcesOfWork(loop);
  can_change = !sources.empty();
  const std::optional<bool> is_ready = IsWorkReady(look.slot, sources, look.process.target());
  if (is_ready == true) return Harm::kWorkIsReady;

  // An edge-triggered event that the thread has taken no longer shows as ready.
  const bool is_blind = !is_ready || loop.has_more_descriptors.get() != 0 ||
                        (loop.is_epoll.get() != 0 && loop.holds_events.get() != 0);
  return is_blind ? Harm::kUnknown : Harm::kNone;
}

// Work that is seen ready for the first time came at some point since the last look.
void ParkingJudge::PublishHarm(const Look& look, Harm harm) const {
  LoopState& loop = look.slot.loop;
  const Absence& absence = look.absence;
  if (harm <= Harm::kUnknown) {
    if (loop.harm_since.get() != kNoTick) loop.harm_since.set(kNoTick);
  } else if (loop.HarmedSince() == kNoTick) {
    const Tick unseen_ticks = absence.looked_at != kNoTick ? (look.now - absence.looked_at) / 2
                                                           : look.now - absence.began_at;
    const Tick most_ticks = state_.rate.Ticks(state_.settings.ScanInterval()) * 7 / 4;
    loop.harm_since.set(harm == Harm::kAnswerIsOwed && absence.looked_at == kNoTick
                            ? absence.began_at
                            : look.now - std::min(unseen_ticks, most_ticks));
  }
}

bool ParkingJudge::JudgeSleep(const Look& look, Harm& harm) const {
  LoopState& loop = look.slot.loop;
  const OpenEvent& turn = look.slot.outermost;
  const auto whereabouts = [&] {
    return std::tuple(turn.seq.load(), turn.open_cost.load(), loop.park.get(), loop.parked_at.get(),
                      turn.began_at());
  };
  const auto before = whereabouts();
  const auto [seq, open_bucket, park, parked_at, began_at] = before;
  Absence& absence = look.absence;

  Activity activity = Activity::kParked;
  if (park != Park::kRead || absence.idle_read_began_at != parked_at) {
    const std::optional<ThreadWait> wait =
        ReadThreadWait(look.process.target(), look.slot.tid.load());
    if (!wait || whereabouts() != before || park == Park::kCertain) return false;
    activity = ActivityOf(*wait, park, open_bucket);
  }
  // A thread waits on a lock for work only where threads take turns at their loop.
  if (activity == Activity::kOnLock)
    activity = look.is_attended ? Activity::kParked : Activity::kBusy;
  if (activity == Activity::kAsleep && harm == Harm::kNone && !look.is_attended)
    harm = Harm::kUnknown;

  const bool was_idle = loop.idle_from.get() >= began_at && loop.idle_until.get() == kNoTick;
  if (activity == Activity::kBusy) {
    absence.awake_at = look.now;
    if (was_idle && loop.resumes.get() != 0)
      loop.idle_until.set(look.now - std::min((look.now - absence.looked_at) / 2, 5 * ms_));
    return false;
  }
  if (harm > Harm::kUnknown) {
    if (was_idle) loop.idle_until.set(loop.HarmedSince());
    return false;
  }
  if (park == Park::kRead) absence.idle_read_began_at = parked_at;
  loop.idle_until.set(kNoTick);
  if (loop.idle_from.get() < began_at)
    loop.idle_from.set(std::max(began_at, park == Park::kRead ? parked_at : absence.awake_at));
  return true;
}

}  // namespace dwell::internal
