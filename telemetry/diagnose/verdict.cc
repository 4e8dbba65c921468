#include "telemetry/diagnose/verdict.h"

#include "telemetry/diagnose/suspension.h"

#include <algorithm>

namespace dwell::internal {
namespace {

using format::DelayCause;
using format::Verdict;

// A lesser cause is listed if it is sure of this share of the event's time.
constexpr double kLeastListedShare = 0.1;
constexpr std::size_t kMostListed = 5;

// Past this many times the cost, a window says little of the event unless some part is sure.
constexpr double kWidestWindow = 4;

// The share of a cause's time that holds however the time around the event was spent.
double SureShare(const Cause& cause, const Accounting& time) {
  const auto& part = cause.part == Accounting::kOnCpu      ? time.cpu
                     : !time.runqueue                      ? time.off_cpu
                     : cause.part == Accounting::kRunqueue ? time.runqueue
                                                           : time.blocked;
  return part && part->us > 0 ? part->at_least_us / part->us : 0;
}

PlacedCause CauseOfDelay(const CaptureHead& head, const Circumstances& circumstances, TickRate rate,
                         Diagnosis& diagnosis) {
  PlacedCause delay{{.verdict = Verdict::kQueued, .us = rate.Us(head.delay_ticks())},
                    {Place::Kind::kDelay}};
  const std::optional<Hold>& hold = circumstances.hold;
  if (!hold) return delay;

  // An observer that is throttled along with its host takes that for a pause.
  if (!hold->was_seen_stopped && circumstances.in_delay.throttled_us >= delay.us / 2) {
    delay.verdict = Verdict::kThrottled;
    diagnosis.hold_cause = DelayCause::kThrottled;
  } else if (hold->paused_ticks >= hold->runnable_ticks) {
    delay.verdict = Verdict::kPaused;
    diagnosis.hold_cause = DelayCause::kPaused;
  } else {
    delay.verdict = Verdict::kPreempted;
    diagnosis.hold_cause = DelayCause::kRunqueue;
  }
  return delay;
}

// The trigger leads: work that would have been slow alone comes before the wait for a CPU that
// stretched it. A host's own delay leads only an event that was only late. The rest go by their
// time.
void Rank(std::vector<PlacedCause>& causes, bool is_slow_alone, const CaptureHead& head) {
  std::ranges::sort(causes, std::greater(), [](const PlacedCause& cause) {
    return std::tuple(cause.us, cause.verdict, cause.place.kind, cause.place.bucket);
  });
  const auto leader = std::ranges::find_if(causes, [&](const Cause& cause) {
    if (cause.verdict == Verdict::kQueued) return head.only_late();
    return !is_slow_alone ||
           (cause.verdict != Verdict::kPreempted && cause.verdict != Verdict::kThrottled);
  });
  if (leader != causes.end()) std::rotate(causes.begin(), leader, leader + 1);
}

// Nested events that were slow have records of their own, and are no cause of this one.
void LeaveOutCharged(double charged_us, std::vector<PlacedCause>& causes) {
  double nested_us = 0;
  for (const PlacedCause& cause : causes)
    nested_us += cause.place.kind == Place::Kind::kNested ? cause.us : 0;
  for (PlacedCause& cause : causes) {
    if (cause.place.kind == Place::Kind::kNested)
      cause.us *= std::max(0.0, 1 - charged_us / nested_us);
  }
}

std::optional<BucketUse> WorstBucket(const Capture& capture) {
  const std::span<const BucketUse> buckets = capture.buckets();
  const auto worst = std::max_element(
      buckets.begin(), buckets.end(),
      [](const BucketUse& a, const BucketUse& b) { return a.total_ticks < b.total_ticks; });
  const CaptureHead& head = capture.head();
  const Tick nested_ticks = head.nested_ticks - std::min(head.charged_ticks, head.nested_ticks);
  if (worst == buckets.end() || worst->total_ticks < std::max(nested_ticks, head.other_ticks))
    return std::nullopt;
  return *worst;
}

Diagnosis DiagnoseSuspended(const Capture& capture, const Accounting& time,
                            const Circumstances& circumstances, TickRate rate) {
  const CaptureHead& head = capture.head();
  Diagnosis diagnosis = Diagnose(capture.OfLongestRun(), time, circumstances, rate);
  std::vector<PlacedCause>& causes = diagnosis.causes;
  if (head.was_left_open != 0)
    causes = {{{.us = rate.Us(head.event.cost_ticks - head.suspensions.suspended_ticks)}, {}}};
  std::ranges::copy(SuspensionsOf(capture, rate), std::back_inserter(causes));
  if (head.delay_ticks() > 0) causes.push_back(CauseOfDelay(head, {}, rate, diagnosis));
  diagnosis.worst_bucket = WorstBucket(capture);
  if (causes.empty()) return diagnosis;

  Rank(causes, /*is_slow_alone=*/false, head);
  const double least_us = kLeastListedShare * rate.Us(head.delay_ticks() + head.event.cost_ticks);
  causes.erase(std::remove_if(causes.begin() + 1, causes.end(),
                              [&](const Cause& cause) { return cause.us < least_us; }),
               causes.end());
  causes.resize(std::min(causes.size(), kMostListed));
  diagnosis.verdict = causes[0].verdict;
  diagnosis.explained_us =
      diagnosis.verdict != Verdict::kUnknown ? std::optional(causes[0].us) : std::nullopt;
  return diagnosis;
}

}  // namespace

Diagnosis Diagnose(const Capture& capture, const Accounting& time,
                   const Circumstances& circumstances, TickRate rate) {
  if (capture.was_suspended()) return DiagnoseSuspended(capture, time, circumstances, rate);
  const CaptureHead& head = capture.head();
  const double cost_us = rate.Us(head.event.cost_ticks);
  Diagnosis diagnosis{
      .interference = head.only_late() ? circumstances.in_delay : circumstances.in_cost,
      .worst_bucket = WorstBucket(capture)};
  if (!head.only_late())
    diagnosis.interference.paused_us = std::max(diagnosis.interference.paused_us, time.stopped_us);

  Causes of_cost = CausesOf(time, circumstances.in_cost, cost_us, circumstances.forking_us);
  const auto is_sure = [&time](const Cause& cause) { return SureShare(cause, time) >= 0.4; };
  if (time.window_us > kWidestWindow * cost_us && std::ranges::none_of(of_cost, is_sure))
    of_cost = {{.us = cost_us}};

  // Profile records come by the hundred thousand, and list no causes.
  const double total_us = cost_us + rate.Us(head.delay_ticks());
  const double least_us = kLeastListedShare * total_us;
  std::vector<PlacedCause>& causes = diagnosis.causes;
  if (total_us > rate.Us(head.threshold_ticks) && cost_us > 0) {
    causes = PlaceCauses(of_cost, capture, time, least_us, rate);
  } else {
    causes.reserve(of_cost.size() + 1);
    for (const Cause& cause : of_cost) causes.push_back({cause, {}});
  }
  if (head.delay_ticks() > 0) causes.push_back(CauseOfDelay(head, circumstances, rate, diagnosis));
  if (causes.empty()) return diagnosis;

  double own_us = -rate.Us(head.charged_ticks);
  for (const Cause& cause : of_cost) own_us += cause.is_own_work() ? cause.us : 0;
  if (head.charged_ticks > 0) LeaveOutCharged(rate.Us(head.charged_ticks), causes);
  Rank(causes, own_us > rate.Us(head.threshold_ticks), head);
  diagnosis.verdict = causes[0].verdict;
  if (diagnosis.verdict != Verdict::kUnknown) {
    diagnosis.explained_us = 0;
    for (const Cause& cause : causes)
      *diagnosis.explained_us += cause.verdict == diagnosis.verdict ? cause.us : 0;
  }

  const auto is_doubtful = [&](const PlacedCause& cause) {
    if (cause.place.kind == Place::Kind::kDelay) return cause.us < least_us;
    return cause.us * std::min(1.0, 2 * SureShare(cause, time)) - circumstances.in_cost.lag_us <
           least_us;
  };
  causes.erase(std::remove_if(causes.begin() + 1, causes.end(), is_doubtful), causes.end());
  causes.resize(std::min(causes.size(), kMostListed));
  return diagnosis;
}

}  // namespace dwell::internal
