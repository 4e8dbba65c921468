#include "telemetry/diagnose/sentence.h"

#include <fmt/core.h>

#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::internal {
namespace {

using format::DurationText;
using format::Verdict;

// With fewer events, the slow one would be a good part of what is usual.
constexpr std::uint64_t kLeastForUsual = 5;
constexpr std::ptrdiff_t kCausesInSentence = 3;

std::string Where(Place place, const SlowEvent& slow, const Names& names) {
  const Capture& capture = slow.capture;
  switch (place.kind) {
    case Place::Kind::kUnknown:
      return "";
    case Place::Kind::kDelay:
      return " before it could begin";
    case Place::Kind::kNested:
      return " in nested events";
    case Place::Kind::kOther:
      return capture.buckets().empty() ? "" : " outside any bucket";
    case Place::Kind::kBucket:
      break;
  }
  const BucketUse& use = capture.buckets()[place.bucket];
  const std::string_view file = format::BaseName(capture.Text(use.file));
  std::string site = file.empty() ? "" : fmt::format(" ({}:{})", file, use.line);
  if (const auto caller = slow.callers.find(place.bucket); caller != slow.callers.end())
    site = fmt::format(" (called from {})", caller->second);
  return fmt::format(" in {}{}", names.Of(use.bucket), site);
}

std::string Usually(Place place, const SlowEvent& slow, const Names& names) {
  if (place.kind == Place::Kind::kDelay) return "";
  std::string name = slow.typical.event;
  const Distribution* usual = &slow.typical.cost;
  if (place.kind == Place::Kind::kBucket) {
    name = names.Of(slow.capture.buckets()[place.bucket].bucket);
    const auto found = slow.typical.buckets.find(name);
    usual = found != slow.typical.buckets.end() ? &found->second : nullptr;
  }
  if (usual == nullptr || usual->count < kLeastForUsual) return "";
  return fmt::format("; {} usually takes {}", name, DurationText(*usual->PercentileUs(50)));
}

std::string AfterComma(const std::optional<ThreadWait>& wait) {
  return wait && !wait->Phrase().empty() ? ", " + wait->Phrase() : "";
}

std::string WhyLate(const SlowEvent& slow, const Names& names, TickRate rate) {
  const Lateness& lateness = slow.capture.head().lateness;
  switch (slow.delay_cause) {
    case format::DelayCause::kBehindEvent:
      return fmt::format("behind {} #{}, which took {}", names.Of(lateness.culprit.id.type()),
                         lateness.culprit.seq, DurationText(rate.Us(lateness.culprit.cost_ticks)));
    case format::DelayCause::kRunqueue:
      return "because its thread was waiting for a CPU";
    case format::DelayCause::kThrottled:
      return "because its thread was held back by its cgroup's CPU quota";
    case format::DelayCause::kPaused:
      return "while the whole process was stopped";
    case format::DelayCause::kBacklog:
      return "in a backlog of ordinary events";
    case format::DelayCause::kUnknown:
      break;
  }
  return "for a reason that no event on its thread explains";
}

std::string WhyUnknown(const SlowEvent& slow) {
  const Accounting& time = slow.measurement.cost;
  if (slow.capture.head().is_handed_in != 0)
    return "it was handed in, and did not run on this thread";
  if (!time.cpu) return "the thread's CPU time was not read";
  if (!time.runqueue) return "it both slept and was preempted, and this kernel keeps no schedstat";
  return "dwell was short of CPU time to watch it; in profile mode, threads measure themselves";
}

std::string Faults(const Cause& cause, const Usage& used) {
  const std::uint64_t major = used[Usage::kMajorFaults];
  return fmt::format("{} page faults{}", format::CountText(used[Usage::kMinorFaults] + major),
                     cause.detail == Cause::Detail::kHugePages ? " (on huge pages)"
                     : major > 0 ? fmt::format(" ({} from disk)", format::CountText(major))
                                 : "");
}

// `share` is its time and place. Only the first mention of a verdict gives its particulars.
std::string Clause(const Cause& cause, const std::string& share, bool is_first,
                   const SlowEvent& slow) {
  const Accounting& time = slow.measurement.cost;
  const auto first = [is_first](const std::string& text) { return is_first ? text : ""; };
  switch (cause.verdict) {
    case Verdict::kCpu:
      return "on the CPU " + share +
             first(time.kernel_us > time.user_us && cause.us > time.cpu->us * 3 / 4
                       ? ", mostly in the kernel"
                       : "");
    case Verdict::kBlocked:
      return "blocked " + share + first(AfterComma(slow.evidence.CommonestWait()));
    case Verdict::kPreempted:
      if (cause.detail == Cause::Detail::kInterrupts) return "lost its CPU to interrupts " + share;
      return "waited for a CPU " + share +
             first(slow.diagnosis.interference.may_have_hidden_quota
                       ? ", or for a quota above its cgroup, which this kernel hides"
                       : "");
    case Verdict::kPageFaults:
      return (is_first ? Faults(cause, time.used) : "page faults") + " took " + share;
    case Verdict::kThrottled:
      return "held back by its cgroup's CPU quota " + share;
    case Verdict::kPaused:
      return "paused " + share +
             first(cause.detail == Cause::Detail::kSteal
                       ? ", as the hypervisor had its virtual CPU (steal time)"
                       : ", as the whole process or its virtual CPU was stopped");
    default:
      return "took " + share + ", cause unknown: " + WhyUnknown(slow);
  }
}

}  // namespace

std::string Sentence(const SlowEvent& slow, const Names& names, TickRate rate) {
  const double cost_us = rate.Us(slow.capture.head().event.cost_ticks);
  const double delay_us = rate.Us(slow.capture.head().delay_ticks());
  const std::vector<PlacedCause>& causes = slow.diagnosis.causes;
  if (slow.diagnosis.verdict == Verdict::kQueued || causes.empty()) {
    return fmt::format("queued {} {}; its own work took {}", DurationText(delay_us),
                       WhyLate(slow, names, rate), DurationText(cost_us));
  }

  // A delay that the observer found is part of the stall. The host's own is told apart.
  const bool was_held = slow.diagnosis.hold_cause.has_value();
  std::string text;
  for (auto cause = causes.begin();
       cause != causes.end() && cause - causes.begin() < kCausesInSentence; ++cause) {
    if (cause->verdict == Verdict::kQueued) continue;
    std::string share = DurationText(cause->us);
    if (text.empty() && cause->verdict != Verdict::kUnknown)
      share += " of " + DurationText(cost_us + (was_held ? delay_us : 0));
    const bool is_first = std::ranges::find(causes, cause->verdict, &Cause::verdict) == cause;
    text += (text.empty() ? "" : "; ") +
            Clause(*cause, share + Where(cause->place, slow, names), is_first, slow);
  }
  text += Usually(causes[0].place, slow, names);
  if (!was_held && delay_us > cost_us / 10)
    text += "; it began " + DurationText(delay_us) + " late";
  return text;
}

std::string Sentence(const RunningEvent& event, const std::optional<ThreadWait>& wait,
                     const Names& names, TickRate rate) {
  std::string where;
  if (event.open_bucket) {
    where = fmt::format(" in {}", names.Of(*event.open_bucket));
  } else if (event.last_lap) {
    where = fmt::format(" past its lap {}", names.Of(*event.last_lap));
  }
  return fmt::format("not ended after {}{}{}", DurationText(rate.Us(event.age_ticks)), where,
                     AfterComma(wait));
}

}  // namespace dwell::internal
