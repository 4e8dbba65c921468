#include "telemetry/diagnose/suspension.h"

#include <utility>

#include "telemetry/segment/names.h"

namespace dwell::internal {
namespace {

bool HasSuspendedTime(const BucketUse& use, const Suspensions& suspensions) {
  return (suspensions.buckets >> Index(use.bucket) % kMaxBuckets & 1) != 0;
}

}  // namespace

// Which run a bucket was used in is unknown, so each gets its share of this one.
Capture Capture::OfLongestRun() const {
  Capture run = *this;
  auto& own = *reinterpret_cast<CaptureHead*>(run.words_.data());
  const Suspensions suspensions = std::exchange(own.suspensions, {});
  own.is_handed_in |= std::exchange(own.was_left_open, 0);
  if (suspensions.run_begin == kNoTick) return run;

  const Tick running_ticks =
      own.event.cost_ticks - std::min(suspensions.suspended_ticks, own.event.cost_ticks);
  const double share = std::min(1.0, static_cast<double>(suspensions.run_ticks) /
                                         static_cast<double>(std::max<Tick>(running_ticks, 1)));
  const auto scale = [share](Tick& ticks) {
    ticks = static_cast<Tick>(static_cast<double>(ticks) * share / 2) * 2;
  };
  own.event.begin = suspensions.run_begin;
  own.event.cost_ticks = suspensions.run_ticks;
  own.ready_at = kNoTick;
  for (Tick* ticks : {&own.other_ticks, &own.nested_ticks, &own.charged_ticks}) scale(*ticks);
  auto* uses = reinterpret_cast<BucketUse*>(&own + 1);
  for (BucketUse& use : std::span(uses, own.items[CaptureHead::kBuckets]))
    HasSuspendedTime(use, suspensions) ? void(use.total_ticks = 0) : scale(use.total_ticks);
  return run;
}

std::vector<PlacedCause> SuspensionsOf(const Capture& capture, TickRate rate) {
  const Suspensions& suspensions = capture.head().suspensions;
  std::vector<PlacedCause> causes;
  for (std::size_t i = 0; i < capture.buckets().size(); ++i) {
    const BucketUse& use = capture.buckets()[i];
    if (!HasSuspendedTime(use, suspensions)) continue;
    causes.push_back({{.detail = Cause::Detail::kSuspended,
                       .us = rate.Us(std::min(use.total_ticks, suspensions.suspended_ticks))},
                      {Place::Kind::kBucket, i}});
  }
  return causes;
}

}  // namespace dwell::internal
