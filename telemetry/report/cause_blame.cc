#include "telemetry/report/cause_blame.h"

#include "telemetry/format/quantity.h"

namespace dwell::internal {
namespace {

using format::Verdict;

// A fault on new memory adds a page to what is resident, and a copy takes the place of one. So many
// faults that leave it as it was, after a fork, are copies.
void BlameFork(const SlowEvent& slow, const ReportContext& context, Blame& blame) {
  constexpr std::uint64_t kSteadyKib = 1024;
  constexpr std::chrono::minutes kRecent{10};
  const CaptureHead& head = slow.capture.head();
  const Accounting& time = slow.measurement.cost;
  const Tick forked_at =
      context.state.segment.header().processes[head.process % kMaxProcesses].forked_at.get();
  if (forked_at == kNoTick || forked_at > head.event.end() ||
      context.state.rate.Duration(head.event.end() - forked_at) > kRecent ||
      time.resident_range_kib.value_or(UINT64_MAX) >=
          std::min(kSteadyKib, time.used[Usage::kMinorFaults] / 2))
    return;
  blame.obstacle = format::Obstacle::kCopyOnWrite;
  blame.on = forked_at >= head.event.begin
                 ? "copy-on-write after its own fork"
                 : "copy-on-write after a fork " +
                       format::DurationText(context.state.rate.Us(head.event.begin - forked_at)) +
                       " earlier";
}

}  // namespace

std::vector<Blame> BlameEachCause(const SlowEvent& slow, const WatchedProcess& process,
                                  const ReportContext& context, Culprits& culprits) {
  const CaptureHead& head = slow.capture.head();
  std::vector<Blame> blames;
  bool has_used_samples = false;
  for (const PlacedCause& cause : slow.diagnosis.causes) {
    const BucketUse* use = cause.place.kind == Place::Kind::kBucket
                               ? &slow.capture.buckets()[cause.place.bucket]
                               : nullptr;
    const std::uint64_t caller = use != nullptr ? use->caller : 0;
    const bool is_delay = cause.place.kind == Place::Kind::kDelay;
    Blame& blame = blames.emplace_back();
    if (cause.is_own_work() && cause.part == Accounting::kOnCpu) {
      // Samples do not say which bucket they fell in, so they go to the largest cause.
      if (caller != 0 || !std::exchange(has_used_samples, true))
        blame = culprits.BlameRunning(caller);
      if (cause.verdict == Verdict::kPageFaults) BlameFork(slow, context, blame);
    } else if (cause.is_own_work()) {
      const std::optional<Bucket> bucket =
          use != nullptr ? std::optional(use->bucket) : std::nullopt;
      const SeenWait* seen = slow.evidence.LongestWait(bucket);
      // A lap is not open while it runs, so only a Cost can rule a wait out.
      const bool is_elsewhere = seen != nullptr && seen->bucket && seen->bucket != bucket &&
                                cause.place.kind != Place::Kind::kUnknown &&
                                cause.place.kind != Place::Kind::kNested;
      blame = culprits.BlameWaiting(is_elsewhere ? nullptr : seen, caller);
    } else if ((cause.verdict == Verdict::kPreempted && cause.detail == Cause::Detail::kNone) ||
               (is_delay && slow.delay_cause == format::DelayCause::kRunqueue)) {
      blame = culprits.BlameCompetitors(context.gatherer.neighbours().Within(
          {process.identity().pid, head.tid, slow.measurement.processor},
          is_delay ? head.ready_at : head.event.begin,
          is_delay ? head.event.begin : head.event.end()));
    }
  }
  return blames;
}

CodePath LeadingCode(const SlowEvent& slow) {
  const auto found =
      std::ranges::find_if(slow.blames, [](const Blame& blame) { return !blame.code.empty(); });
  return found != slow.blames.end() ? found->code : CodePath();
}

std::string_view WhyNoSample(const Evidence& evidence, bool ran_in_kernel) {
  const bool was_sampled = evidence.sample_period.count() > 0;
  return was_sampled && !evidence.samples_kernel && ran_in_kernel ? "in_kernel" : "not_seen";
}

void ExplainMissingStack(const SlowEvent& slow, format::Gathered& fields) {
  if (!fields.stacks_missing.empty()) return;
  const std::vector<PlacedCause>& causes = slow.diagnosis.causes;
  const bool is_own = !causes.empty() && causes[0].is_own_work();
  if (is_own && causes[0].part == Accounting::kOnCpu && slow.evidence.stacks.empty()) {
    const Accounting& time = slow.measurement.cost;
    fields.stacks_missing = WhyNoSample(
        slow.evidence, time.kernel_us > time.user_us || causes[0].verdict == Verdict::kPageFaults);
  } else if (!fields.stacks) {
    fields.stacks_missing =
        is_own || slow.diagnosis.verdict == Verdict::kUnknown ? "not_seen" : "not_running";
  }
}

}  // namespace dwell::internal
