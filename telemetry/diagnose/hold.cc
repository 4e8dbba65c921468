#include "telemetry/diagnose/hold.h"

namespace dwell::internal {
namespace {

Tick Less(Tick ticks, Tick less_ticks) { return ticks - std::min(ticks, less_ticks); }

Tick TicksOf(const Usage& used, Usage::Field field, TickRate rate) {
  return rate.Ticks(std::chrono::nanoseconds(std::min<std::uint64_t>(used[field], INT64_MAX)));
}

// The kernel adds a wait for a CPU when it is over. So the last one before the event lies between
// `before`, since which the thread has not run, and `after`, along with whatever came after the
// gap.
void AddRunqueueWait(Gap gap, const Reading& before, const Reading& after, TickRate rate,
                     Hold& hold) {
  const Usage used = after.usage.Since(before.usage);
  const Tick waited_ticks = TicksOf(used, Usage::kRunqueueNs, rate);
  const Tick outside_ticks =
      Less(after.at - gap.to + Less(gap.from, before.at), TicksOf(used, Usage::kCpuNs, rate));
  const Tick at_least_ticks = Less(waited_ticks, outside_ticks);
  if (at_least_ticks < std::min(waited_ticks, gap.to - gap.from) / 3) {
    hold.unplaced_ticks = std::min(waited_ticks, gap.to - gap.from);
    return;
  }
  const bool ran_once = used.Has(Usage::kVoluntarySwitches) &&
                        used[Usage::kVoluntarySwitches] + used[Usage::kInvoluntarySwitches] <= 1;
  hold.runnable_ticks = ran_once ? waited_ticks : (waited_ticks + at_least_ticks) / 2;
}

}  // namespace

Hold HoldAtEndOf(Gap gap, std::span<const Reading> readings, TickRate rate) noexcept {
  Hold hold;
  const auto after = std::find_if(readings.begin(), readings.end(),
                                  [gap](const Reading& each) { return each.at >= gap.to; });
  if (after == readings.begin()) return hold;

  // A thread that has been told to go on is ready to run for a moment, before it does.
  auto last = after - 1;
  if (last != readings.begin() && last->state == 'R' && (last - 1)->is_stopped()) --last;
  auto still = last;
  while (still != readings.begin() &&
         (still - 1)->usage[Usage::kCpuNs] == last->usage[Usage::kCpuNs])
    --still;

  // It last ran between `still` and the reading before, and has been in one state since.
  const Tick ran_at =
      still == readings.begin() ? still->at : still->at - (still->at - (still - 1)->at) / 2;
  const Tick unchanged_ticks = Less(gap.to, std::max(ran_at, gap.from));
  if (last->is_stopped() && last->at > gap.from) {
    hold.was_seen_stopped = true;
    hold.paused_ticks = unchanged_ticks;
    return hold;
  }

  if (after != readings.end()) AddRunqueueWait(gap, *still, *after, rate, hold);

  // Some kernels throttle a thread as it leaves its wait, and count that as no wait for a CPU.
  if (last->state == 'R' && still != last && still->at > gap.from)
    hold.runnable_ticks = std::max(hold.runnable_ticks, unchanged_ticks);
  return hold;
}

}  // namespace dwell::internal
