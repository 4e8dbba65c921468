#include "telemetry/preload/parking.h"

#include "telemetry/preload/calls_in_turn.h"

namespace dwell::preload {
namespace {

using internal::LoopState;

// Moves the turn's begin on, as if the idle time had come before it.
void LeaveOut(Tick idle_ticks) {
  internal::OpenEvent& turn = this_thread.slot->outermost;
  turn.begin.store(turn.began_at() + idle_ticks, std::memory_order_relaxed);
  turn.cursor += idle_ticks;
  this_thread.idle_ticks += idle_ticks;
}

void Cut(Tick from, Tick until, bool resumes) {
  const internal::OpenEvent& turn = this_thread.slot->outermost;
  from > turn.began_at() ? EndTurn(from) : DiscardTurn();
  if (resumes) BeginTurn(until);
}

// A thread that shares its loop leaves it to the observer, who can see where the others are.
bool IsSureToHarm(const LoopState& loop) {
  return !this_thread.shares_loop && loop.OwesAnswer(/*is_shared=*/false, TicksPerMs());
}

}  // namespace

void TakeOutIdleTime(Tick from, Tick until, Tick now) noexcept {
  const internal::OpenEvent& turn = this_thread.slot->outermost;
  const Tick threshold_ticks = ThresholdTicks();
  from = std::max(from, turn.cursor);
  until = std::max(until, from);

  // The observer has followed what came since under this turn's number, so it keeps that number.
  const bool goes_on = now > until;
  if (goes_on && from - turn.began_at() <= threshold_ticks) return LeaveOut(until - from);
  Cut(from, until, goes_on || this_thread.slot->loop.resumes.get() != 0);
}

void ApplyObserversJudgement() noexcept {
  LoopState& loop = this_thread.slot->loop;
  const Tick from = loop.idle_from.get();
  const Tick until = loop.idle_until.get();
  loop.idle_from.set(kNoTick);
  if (from < this_thread.slot->outermost.began_at()) return;
  const Tick now = ReadClock();
  TakeOutIdleTime(std::min(from, now), until != kNoTick ? std::min(until, now) : now, now);
}

void EnterPark(CallStamp& stamp, CallKind kind, const void* caller) noexcept {
  LoopState& loop = this_thread.slot->loop;
  const Tick now = ReadClock();
  loop.park_descriptor.set(-1);
  const bool is_in_doubt = !IsSureToHarm(loop);

  // If the park is idle, a turn that is slow already should not wait hours for its record.
  if (is_in_doubt && loop.HarmedSince() == kNoTick &&
      now - this_thread.slot->outermost.began_at() > ThresholdTicks()) {
    Cut(now, now, /*resumes=*/true);
    if (!this_thread.in_turn) return;
  }
  EnterCall(stamp, kind, caller, now);
  stamp.role = CallStamp::Role::kPark;
  stamp.is_in_doubt = is_in_doubt;
  loop.parked_at.set(now);
  loop.park.set(LoopState::Park::kCertain);
  loop.is_in_doubt.set(is_in_doubt ? 1 : 0);
}

void LeavePark(CallStamp& stamp) noexcept {
  LoopState& loop = this_thread.slot->loop;
  internal::OpenEvent& turn = this_thread.slot->outermost;
  const Tick now = ReadClock();
  const Tick harmed_since = stamp.is_in_doubt ? loop.HarmedSince() : stamp.began_at;

  if (harmed_since == kNoTick) {
    // A turn goes on through short parks, such as those of a garbage collector's main thread. One
    // that idles for longer has ended. A nested wait may be a new loop's, so a turn follows it.
    turn.open_cost.store(stamp.outer_bucket, std::memory_order_relaxed);
    const bool resumes = loop.resumes.get() != 0 || stamp.kind == CallKind::kPoll;
    const Tick from = std::max(stamp.began_at, turn.cursor);
    const Tick idle_ticks = now - std::min(from, now);
    const bool is_brief = this_thread.idle_ticks + idle_ticks < ThresholdTicks() / 2;
    resumes&& is_brief && !this_thread.shares_loop ? LeaveOut(idle_ticks) : Cut(from, now, resumes);
  } else {
    if (harmed_since > stamp.began_at)
      TakeOutIdleTime(stamp.began_at, std::min(harmed_since, now), now);
    if (!turn.Holds(stamp.seq)) stamp.unclaimed_ticks = 0;
    if (this_thread.in_turn) LeaveCall(stamp, now);
  }
  loop.is_in_doubt.set(0);
  loop.park.set(LoopState::Park::kNone);
}

}  // namespace dwell::preload
