#include "review/analyse/thread_states.h"

#include <algorithm>

namespace dwell::review {
namespace {

StateTimes::State StateOf(format::Verdict verdict) {
  switch (verdict) {
    case format::Verdict::kCpu:
    case format::Verdict::kPageFaults:
      return StateTimes::kOnCpu;
    case format::Verdict::kPreempted:
    case format::Verdict::kThrottled:
      return StateTimes::kRunnable;
    case format::Verdict::kBlocked:
    case format::Verdict::kPaused:
      return StateTimes::kBlocked;
    default:
      return StateTimes::kUnknown;
  }
}

StateTimes StatesOfEvent(const format::ProfileRecord& event) {
  const format::ThreadTimes& thread = event.thread;
  if (!thread.cpu_us) return {StateOf(event.verdict), event.cost_us};
  StateTimes states(StateTimes::kOnCpu, *thread.cpu_us);
  states += {StateTimes::kRunnable, thread.runqueue_us.value_or(0)};
  const bool is_known = thread.runqueue_us || event.verdict == format::Verdict::kBlocked;
  return states += {is_known ? StateTimes::kBlocked : StateTimes::kUnknown,
                    std::max(event.cost_us - states.total_us(), 0.0)};
}

}  // namespace

StateTimes& StateTimes::operator+=(const StateTimes& other) {
  for (const State state : kStates) us_[state] += other.us_[state];
  return *this;
}

double StateTimes::total_us() const {
  ExactSum total;
  for (const ExactSum& us : us_) total += us;
  return total.value();
}

StateTimes StateTimes::ScaledTo(double us, State otherwise) const {
  const double own_us = total_us();
  if (own_us <= 0) return {otherwise, us};
  StateTimes scaled;
  for (const State state : kStates) scaled.us_[state] += (*this)[state] / own_us * us;
  return scaled;
}

StateTimes StateTimes::Without(const StateTimes& other) const {
  StateTimes rest;
  for (const State state : kStates) rest.us_[state] += std::max((*this)[state] - other[state], 0.0);
  return rest;
}

StateTimes StatesOfBucket(const format::ProfileRecord& event,
                          std::span<const format::RankedCause> causes, std::string_view bucket,
                          double bucket_us) {
  StateTimes placed;
  StateTimes here;
  for (const format::RankedCause& cause : causes) {
    if (cause.place.empty() || cause.place == format::kInDelay) continue;
    // A fault that is served from disk is a wait.
    const StateTimes times(
        cause.detail == "from_disk" ? StateTimes::kBlocked : StateOf(cause.verdict), cause.took_us);
    placed += times;
    if (cause.place == (bucket.empty() ? format::kInNoBucket : bucket)) here += times;
  }
  if (here.total_us() >= bucket_us) return here.ScaledTo(bucket_us);
  return here += StatesOfEvent(event).Without(placed).ScaledTo(bucket_us - here.total_us());
}

}  // namespace dwell::review
