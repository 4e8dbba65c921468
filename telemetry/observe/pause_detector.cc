#include "telemetry/observe/pause_detector.h"

#include <utility>

namespace dwell::internal {
namespace {

constexpr std::chrono::milliseconds kShortestPause{2};

}  // namespace

void PauseDetector::BeforeSleep(bool may_have_blocked) noexcept {
  const Tick now = Now();
  const bool was_long = now - accounted_until_ >= rate_.Ticks(kShortestPause);
  if (accounted_until_ == kNoTick || was_long)
    AccountSince(may_have_blocked ? kNoTick : accounted_until_);
}

void PauseDetector::AfterSleep(Tick due) noexcept { AccountSince(due); }

void PauseDetector::AccountSince(Tick from) noexcept {
  if (!schedstat_) schedstat_.emplace(os_.OpenSchedstat(), Purpose::kService);
  // A stop takes effect as a system call returns, so the time is read after these calls.
  const ThreadUsage usage = os_.ReadThreadUsage(schedstat_->get());
  const Tick now = accounted_until_ = Now();
  const std::int64_t busy_ns = usage.cpu_ns.value_or(0) + usage.runqueue_ns.value_or(0);
  const Tick busy_ticks =
      rate_.Ticks(std::chrono::nanoseconds(busy_ns - std::exchange(busy_ns_, busy_ns)));
  if (from == kNoTick || now < from + busy_ticks + rate_.Ticks(kShortestPause)) return;

  // If a thread began an event meanwhile, only the scanner was held up.
  const Tick to = now - busy_ticks;
  const Tick margin = (to - from) / 4;
  if (AnyEventBegan(from + margin + busy_ticks, to - margin)) return;
  const MutexLock lock(mutex_);
  pauses_.Add(from, to, to - from);
}

bool PauseDetector::AnyEventBegan(Tick from, Tick to) const noexcept {
  bool any = false;
  segment_.ForEachThread([&](std::size_t /*index*/, const ThreadSlot& slot) {
    any |= slot.outermost.began_at() > from && slot.outermost.began_at() < to;
  });
  return any;
}

Tick PauseDetector::PausedUntil(Tick from, Tick to, Tick slack) const noexcept {
  const MutexLock lock(mutex_);
  return pauses_.TicksUntil(from, to, slack);
}

Tick PauseDetector::PausedTicks(Tick from, Tick to) const noexcept {
  const MutexLock lock(mutex_);
  return pauses_.TicksWithin(from, to);
}

}  // namespace dwell::internal
