#include "telemetry/observe/scanner.h"

#include "telemetry/gather/parking_judge.h"

#include <algorithm>
#include <utility>

namespace dwell::internal {
namespace {

// Baselines may take 1% of a core. Past that, only threads inside a long event are read, for 5%.
constexpr Tick kBaselineShare = 100;
constexpr Tick kLongEventShare = 20;

// In milliseconds.
constexpr Tick kParkAfter = 3000;
constexpr Tick kQuietAfter = 1000;    // A thread without events for so long is read less often,
constexpr Tick kQuietInterval = 100;  // as is one whose event has lasted for seconds.
constexpr Tick kStarvedFor = 200;
constexpr Tick kKeepAfterEnd = 200;  // The reporter has taken an event's readings by then.

// Under `dwell run`, so few threads are read at every round however quiet they are. That places the
// start of a stop, which only the readings show.
constexpr std::size_t kFewThreads = 8;

// A thread that was preempted just as the scanner parked begins its event unseen. So even a parked
// scanner looks now and then.
constexpr std::chrono::seconds kLongestPark{5};

}  // namespace

Scanner::Scanner(const RunSetup& setup, RunState& state)
    : setup_(setup),
      state_(state),
      ms_(std::max<Tick>(state.rate.Ticks(std::chrono::milliseconds(1)), 1)),
      baselines_(setup, state),
      pauses_(setup.os, state.segment, state.rate),
      watches_(kMaxThreads),
      active_at_(Now()) {}

Scanner::Findings Scanner::Round() noexcept {
  const Segment segment = state_.segment;
  const std::uint64_t round =
      findings_.round != 0 ? findings_.round + 1 : segment.header().scan_round.load() + 1;
  segment.header().scan_round.store(round);
  findings_ = {.round = round,
               .for_reporter =
                   segment.header().doorbell.has_work.exchange(0) != 0 || segment.NeedsPreparing()};
  const Tick elapsed_ticks = Now() - now_;
  now_ += elapsed_ticks;
  segment.header().coarse_clock.Advance(now_);
  for_baselines_.Earn(elapsed_ticks, kBaselineShare, 2 * ms_);
  for_long_events_.Earn(elapsed_ticks, kLongEventShare, 10 * ms_);
  rest_ticks_ = interval_ticks_ = state_.rate.Ticks(state_.settings.ScanInterval());

  while (watches_.size() < segment.thread_count() && watches_.Append() != nullptr) {
    state_.budget.Take(sizeof(Watch));
    may_have_blocked_ = true;
  }
  // It starts where the last round's allowance ran out, so that no thread always comes last.
  const std::size_t first = first_to_scan_;
  for (std::size_t i = 0; i < watches_.size(); ++i) {
    const std::size_t index = (first + i) % watches_.size();
    ThreadSlot* slot = segment.Thread(index);
    if (Watch* watch = slot != nullptr ? Follow(index, *slot) : nullptr) Scan(index, *slot, *watch);
  }
  if (now_ - baselines_at_ >= interval_ticks_ - interval_ticks_ / 8) TakeBaselines();
  return findings_;
}

Scanner::Watch* Scanner::Follow(std::size_t index, ThreadSlot& slot) noexcept {
  Watch& watch = watches_[index];
  const std::uint32_t owner = slot.owner.load();
  const int pid = state_.processes.PidOf(SlotOwner::Process(owner));
  const int tid =
      SlotOwner::IsInUse(owner) && pid != Processes::kNone ? std::max(slot.tid.load(), 0) : 0;
  const std::uint32_t generation = slot.generation.load();
  if (tid != watch.tid || generation != watch.generation) {
    baselines_.Detach(index);
    watch = {};
    watch.generation = generation;
    watch.tid = tid;
    watch.has_baselines = tid != 0 && baselines_.Attach(index, pid, tid);
    watch.gaps.Begin(slot);
    watch.active_at = active_at_ = now_;
    may_have_blocked_ = true;
  }
  return tid != 0 ? &watch : nullptr;
}

// With more busy threads than CPUs, many events get to half their threshold, and few of those turn
// out slow. So such a thread gets a close look only past the threshold. Under `dwell run` no
// reading may be spared, since the thread takes none itself.
bool Scanner::CanWait(const Watch& watch, const RunningEvent& event) const noexcept {
  return setup_.place == RunSetup::Place::kEmbedded &&
         now_ - watch.starved_at < kStarvedFor * ms_ && event.age_ticks <= event.threshold_ticks;
}

void Scanner::Scan(std::size_t index, ThreadSlot& slot, Watch& watch) noexcept {
  // The innermost event that is well on its way to its threshold is the one at fault.
  std::optional<RunningEvent> outermost;
  std::optional<RunningEvent> late;
  std::size_t late_depth = 0;
  bool in_long_event = false;
  Position position{};
  ForEachRunningEvent(
      state_.segment, index, slot, now_, [&](std::size_t depth, const RunningEvent& event) {
        if (depth == 0) outermost = event;
        const std::optional<Bucket> bucket = event.open_bucket ? event.open_bucket : event.last_lap;
        position = {static_cast<std::uint8_t>(depth + 1),
                    event.open_bucket ? Position::kInCost
                    : bucket          ? Position::kAfterLap
                                      : Position::kInNoBucket,
                    static_cast<std::uint8_t>(bucket ? Index(*bucket) : 0)};
        in_long_event |= event.age_ticks >= std::max(event.threshold_ticks / 8, ms_ / 2);
        const Tick late_ticks = std::max(event.threshold_ticks / 2, ms_);
        if (event.own_age_ticks < late_ticks) {
          if (event.own_age_ticks >= late_ticks / 4 && !CanWait(watch, event))
            WakeWithin(std::max(late_ticks - event.own_age_ticks, ms_));
          return;
        }
        late = event;
        late_depth = depth;
      });
  const std::uint64_t last_seq = slot.last_seq.load(std::memory_order_relaxed);
  if (std::exchange(watch.last_seq, last_seq) != last_seq || outermost)
    watch.active_at = active_at_ = now_;

  Baselines::Moment& moment = watch.moment;
  const std::uint64_t slow_events = slot.slow_events.load(std::memory_order_relaxed);
  const bool has_ended = std::exchange(moment.slow_events, slow_events) != slow_events;
  findings_.any_stall_ended |= has_ended;
  moment.in_long_event = in_long_event;
  moment.position = position;
  // With more busy threads than CPUs, most are in a long event at any time, and few of those turn
  // out slow. An embedded thread reads the rest of its usage itself if one does.
  moment.times_suffice = setup_.place == RunSetup::Place::kEmbedded && !late && !has_ended;
  moment.has_own_counters = slot.has_own_counters.load(std::memory_order_relaxed) != 0;
  if (in_long_event) {
    moment.keep_from = outermost->begin;
    watch.keep_until = now_ + kKeepAfterEnd * ms_;
  } else if (now_ > watch.keep_until) {
    moment.keep_from = kNoTick;
  }

  if (watch.has_baselines) {
    // Readings at each twentieth of its age place an event's end well enough.
    const Tick gap_ticks =
        in_long_event ? std::clamp(outermost->age_ticks / 20, ms_, kQuietInterval * ms_) : 0;
    if (has_ended || (in_long_event && now_ - watch.read_at >= gap_ticks - gap_ticks / 8)) {
      if (for_long_events_.ticks > 0) {
        ReadThread(index, watch, for_long_events_);
        if (for_long_events_.ticks <= 0) first_to_scan_ = index + 1;
      }
    }
    // An embedded thread reads its own usage at the end, but not its counters, nor where it was.
    const bool needs_close_readings =
        setup_.place == RunSetup::Place::kOutside ||
        (((late && !CanWait(watch, *late)) || baselines_.HasCounters(index)) &&
         !baselines_.WaitsForCpu(index));
    if (in_long_event && needs_close_readings && for_long_events_.ticks > 0) WakeWithin(gap_ticks);
  }
  if (late) Report(index, watch, late_depth, *late);
  if (setup_.place == RunSetup::Place::kOutside) ScanLoop(index, slot, watch);
}

void Scanner::ScanLoop(std::size_t index, ThreadSlot& slot, Watch& watch) noexcept {
  LoopState& loop = slot.loop;
  const Reading seen{.state = watch.has_baselines ? baselines_.StateOf(index) : '\0'};
  if (seen.state == 'S') watch.asleep_at = watch.read_at;
  const Tick waits_since = loop.wait_began_at.get();
  const bool is_held = loop.away_since.get() == kNoTick && watch.read_at > waits_since &&
                       (seen.is_stopped() || (seen.state == 'R' && watch.asleep_at < waits_since));
  if (is_held != (loop.is_held.get() != 0)) loop.is_held.set(is_held ? 1 : 0);
  findings_.for_gatherer |= is_held || ParkingJudge::IsDue(state_.segment, slot, now_);
  const Tick backlog_end = slot.loop.backlog.end.get();
  findings_.for_reporter |= std::exchange(watch.backlog_end, backlog_end) != backlog_end;
}

void Scanner::ReadThread(std::size_t index, Watch& watch, Allowance& allowance) noexcept {
  const Tick began = Now();
  may_have_blocked_ |= baselines_.Read(index, watch.moment);
  watch.read_at = now_;
  if (baselines_.LatestWaitForCpuTicks(index) >= std::max(interval_ticks_ * 3 / 4, 5 * ms_)) {
    findings_.is_cpu_short = true;
    watch.starved_at = now_;
  }
  if (const ThreadSlot* slot = state_.segment.Thread(index)) {
    const HeldEvent thread{SlotOwner::Process(slot->owner.load()), static_cast<int>(index),
                           watch.tid, findings_.round};
    if (watch.gaps.Look(thread, *slot, state_.segment, baselines_, pauses_, state_.rate, held))
      findings_.for_reporter = findings_.any_stall_ended = true;
  }
  // A reading that seems to take over 200 us was preempted.
  allowance.ticks -= static_cast<std::int64_t>(std::min(Now() - began, ms_ / 5));
}

void Scanner::Report(std::size_t index, Watch& watch, std::size_t depth,
                     const RunningEvent& event) noexcept {
  const char state = watch.has_baselines ? baselines_.StateOf(index) : '\0';
  const bool waits_for_cpu = watch.has_baselines && baselines_.WaitsForCpu(index);
  Watch::Level& level = watch.levels[depth];
  if (level.seq != event.seq) {
    level = {event.seq, std::max(std::min(event.threshold_ticks, UINT64_MAX / kStuckThresholds) *
                                     kStuckThresholds,
                                 kLeastStuckAge.count() * ms_)};
  }
  // Time that the whole process lost doesn't make one event stuck.
  const bool is_stuck =
      event.own_age_ticks >= level.next_stuck_age_ticks &&
      event.own_age_ticks - level.next_stuck_age_ticks >= pauses_.PausedTicks(event.begin, now_);
  if (is_stuck) {
    level.next_stuck_age_ticks = std::max(2 * event.own_age_ticks, event.own_age_ticks);
    if (!stuck.Push({event, findings_.round, state})) ++stuck_dropped;
    findings_.for_reporter = true;
  }

  // The gatherer looks again whenever there may be something new to see, and otherwise less and
  // less often. A thread that only waits for a CPU has nothing to show it.
  const bool overrun = event.age_ticks > event.threshold_ticks;
  if (!overrun && !waits_for_cpu) WakeWithin(event.threshold_ticks - event.age_ticks + ms_ / 16);

  if (!is_stuck && state == 'R' && (waits_for_cpu || CanWait(watch, event))) return;
  const bool is_news = event.seq != watch.listed_seq || state != watch.listed_state;
  const Tick gap_ticks = std::clamp(event.age_ticks / 8, interval_ticks_ / 2,
                                    std::max(interval_ticks_, kQuietAfter * ms_));
  if ((is_stuck || is_news || event.age_ticks - watch.listed_age_ticks >= gap_ticks) &&
      overdue.Push({event, is_news || is_stuck})) {
    watch.listed_seq = event.seq;
    watch.listed_age_ticks = event.age_ticks;
    watch.listed_state = state;
    findings_.for_gatherer = true;
  }
}

void Scanner::TakeBaselines() noexcept {
  baselines_at_ = now_;
  const bool reads_all =
      setup_.place == RunSetup::Place::kOutside && watches_.size() <= kFewThreads;
  for (std::size_t i = 0; i < watches_.size() && for_baselines_.ticks > 0; ++i) {
    const std::size_t index = next_baseline_++ % watches_.size();
    Watch& watch = watches_[index];
    const bool is_quiet = !reads_all && now_ - watch.active_at > kQuietAfter * ms_ &&
                          now_ - watch.read_at < kQuietInterval * ms_;
    if (watch.has_baselines && watch.read_at != now_ && !watch.moment.in_long_event && !is_quiet)
      ReadThread(index, watch, for_baselines_);
  }
}

void Scanner::Rest() noexcept {
  // The shim makes no system call, so it could not wake a scanner that had parked.
  if (setup_.place == RunSetup::Place::kEmbedded && now_ - active_at_ > kParkAfter * ms_)
    return Park();
  state_.segment.header().doorbell.parked.store(0);
  Sleep(state_.rate.Duration(rest_ticks_));
}

// It takes two rounds. The first asks every thread to check at its next event, which then wakes
// the scanner. The second sees an event that had begun just before it was asked.
void Scanner::Park() noexcept {
  Doorbell& doorbell = state_.segment.header().doorbell;
  if (doorbell.parked.exchange(1) == 0 || doorbell.has_work.load() != 0) {
    state_.segment.AskThreadsToCheck();
    return Sleep(state_.rate.Duration(rest_ticks_));
  }
  Sleep(setup_.capabilities.Limit(kLongestPark));
}

void Scanner::Sleep(std::chrono::nanoseconds timeout) noexcept {
  Doorbell& doorbell = state_.segment.header().doorbell;
  const bool detects_pauses = setup_.observer_reads_threads();
  if (detects_pauses) pauses_.BeforeSleep(std::exchange(may_have_blocked_, false));
  Tick due = Now() + state_.rate.Ticks(timeout);
  doorbell.wakeup.Wait(timeout);
  if (const Tick woken_at = doorbell.woken_at.exchange(kNoTick);
      woken_at != kNoTick && setup_.place == RunSetup::Place::kEmbedded) {
    due = std::min(due, woken_at);
    active_at_ = Now();
  }
  if (detects_pauses) pauses_.AfterSleep(due);
}

void Scanner::Close() noexcept {
  for (std::size_t index = 0; index < watches_.size(); ++index) baselines_.Detach(index);
  pauses_.Close();
}

}  // namespace dwell::internal
