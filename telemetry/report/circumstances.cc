#include "telemetry/report/circumstances.h"

#include "telemetry/preload/names.h"

namespace dwell::internal {
namespace {

// Another process sees a running thread's CPU time late by up to a timer tick, which is mostly 4
// ms.
constexpr double kSchedstatLagUs = 4000;

Interference Between(Tick from, Tick to, std::size_t process, const ReportContext& context) {
  const TickRate rate = context.state.rate;
  const ThrottleMeter::Throttling throttling =
      context.gatherer.throttling().Within(process, from, to);
  return {
      .paused_us = rate.Us(context.scanner.pauses().PausedTicks(from, to)),
      .throttled_us = throttling.ticks ? std::optional(rate.Us(*throttling.ticks)) : std::nullopt,
      .may_have_hidden_quota = throttling.may_have_hidden_quota};
}

}  // namespace

Circumstances CircumstancesOf(const Capture& capture, const Measurement& measurement,
                              const ReportContext& context) {
  if (capture.was_suspended()) return CircumstancesOf(capture.OfLongestRun(), measurement, context);
  const CaptureHead& head = capture.head();
  const PastEvent& event = head.event;
  Circumstances around{.in_cost = Between(event.begin, event.end(), head.process, context)};
  if (head.ready_at != kNoTick)
    around.in_delay = Between(head.ready_at, event.begin, head.process, context);

  // Profile records come by the hundred thousand, and are mostly too short for /proc/stat to tell.
  if (context.state.rate.Duration(event.cost_ticks) >= std::chrono::milliseconds(10)) {
    const LostCpuTime::Lost lost = context.gatherer.lost_cpu_time().Within(
        measurement.processor, event.begin, event.end(), around.in_cost.paused_us);
    around.in_cost.stolen_us = lost.stolen_us;
    around.in_cost.interrupt_us = lost.interrupt_us;
  }
  if (context.setup.place != RunSetup::Place::kOutside) return around;

  around.in_cost.lag_us = kSchedstatLagUs;
  for (const BucketUse& use : capture.buckets()) {
    if (use.bucket == preload::BucketOf(preload::CallKind::kFork))
      around.forking_us = context.state.rate.Us(use.total_ticks);
  }
  return around;
}

}  // namespace dwell::internal
