#include "telemetry/report/cause_blame.h"

#include <set>

#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::internal {
namespace {

using format::Verdict;

// Those that may have fallen in the place. A wrapped call shows in the stack itself. For a Cost,
// the inspector has noted the bucket that was open.
std::map<Stack, std::uint64_t> SamplesIn(Place place, const SlowEvent& slow,
                                         const ModuleMap& modules) {
  const BucketUse* use =
      place.kind == Place::Kind::kBucket ? &slow.capture.buckets()[place.bucket] : nullptr;
  std::map<Stack, std::uint64_t> samples = slow.evidence.stacks;
  if ((use == nullptr && place.kind != Place::Kind::kOther) || slow.capture.head().has_laps != 0)
    return samples;
  const auto is_in_shim = [&modules](std::uint64_t address) {
    const ModuleMap::Module* module = modules.Find(address);
    return module != nullptr && format::BaseName(module->path).starts_with("libdwell_shim");
  };
  std::erase_if(samples, [&](const auto& each) {
    const Stack& stack = each.first;
    if (use != nullptr && use->caller != 0) return std::ranges::count(stack, use->caller + 1) == 0;
    if (std::ranges::any_of(stack, is_in_shim)) return true;
    const auto seen = slow.evidence.stack_buckets.find(stack);
    return seen != slow.evidence.stack_buckets.end() &&
           seen->second != (use != nullptr ? std::optional(use->bucket) : std::nullopt);
  });
  return samples;
}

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
  std::set<std::pair<Place::Kind, std::size_t>> sampled_places;
  for (const PlacedCause& cause : slow.diagnosis.causes) {
    const BucketUse* use = cause.place.kind == Place::Kind::kBucket
                               ? &slow.capture.buckets()[cause.place.bucket]
                               : nullptr;
    const std::uint64_t caller = use != nullptr ? use->caller : 0;
    const bool is_delay = cause.place.kind == Place::Kind::kDelay;
    Blame& blame = blames.emplace_back();
    if (cause.is_own_work() && cause.part == Accounting::kOnCpu) {
      // A sample does not say whether it was a page fault, so those of a place go to its first
      // cause.
      if (sampled_places.emplace(cause.place.kind, cause.place.bucket).second)
        blame = culprits.BlameRunning(SamplesIn(cause.place, slow, *process.target().Modules()),
                                      caller);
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
  } else if (!fields.stacks && is_own &&
             slow.blames[0].obstacle == format::Obstacle::kMemoryMapLock) {
    fields.stacks_missing = format::NameOf(format::Obstacle::kMemoryMapLock);
  } else if (!fields.stacks) {
    fields.stacks_missing =
        is_own || (slow.diagnosis.verdict == Verdict::kUnknown && !slow.capture.was_suspended())
            ? "not_seen"
            : "not_running";
  }
}

}  // namespace dwell::internal
