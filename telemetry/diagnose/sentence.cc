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
constexpr std::size_t kFunctionsInSentence = 3;
// So many ready descriptors are worth telling of, if that is four times the usual number.
constexpr std::uint32_t kManyReady = 8;

// A Cost that std::optional constructs has a line of the standard library, which helps nobody.
std::string LineText(std::string_view file, std::int64_t line) {
  if (file.empty() || file.find("/c++/") != file.npos) return "";
  return fmt::format(" ({}:{})", format::BaseName(file), line);
}

// "Route (router.cc:88) < Dispatch"
std::string CodeText(const CodePath& code, std::size_t most) {
  std::string text = PathText(code, most);
  return code.empty() ? text
                      : text.insert(code[0].function.size(), LineText(code[0].file, code[0].line));
}

// `most` is how many functions it may name.
std::string Where(Place place, const CodePath& code, std::size_t most, const SlowEvent& slow,
                  const Names& names) {
  const Capture& capture = slow.capture;
  std::string in_code = code.empty() ? "" : " in " + CodeText(code, most);
  switch (place.kind) {
    case Place::Kind::kUnknown:
      return in_code;
    case Place::Kind::kDelay:
      return " before it could begin";
    case Place::Kind::kNested:
      return " in nested events";
    case Place::Kind::kOther:
      if (!code.empty() || capture.buckets().empty()) return in_code;
      return slow.is_outside ? " in the daemon's own code" : " outside any bucket";
    case Place::Kind::kBucket:
      break;
  }
  const BucketUse& use = capture.buckets()[place.bucket];
  std::string bucket =
      fmt::format(" in {}{}", names.Of(use.bucket), LineText(capture.Text(use.file), use.line));
  if (const std::string_view label = capture.Text(use.label); !label.empty())
    bucket += use.count == 1 ? fmt::format(" on {}", label) : fmt::format(", longest on {}", label);
  if (code.empty()) return bucket;
  if (use.caller == 0) return bucket + "," + in_code;
  return fmt::format("{} (called from {}{})", bucket, code[0].function,
                     code[0].file.empty()
                         ? ""
                         : fmt::format(", {}:{}", format::BaseName(code[0].file), code[0].line));
}

std::string Usually(Place place, const SlowEvent& slow, const Names& names) {
  if (place.kind == Place::Kind::kDelay) return "";
  std::string name = slow.is_outside ? "a round of requests" : slow.typical.event;
  const Distribution* usual = &slow.typical.cost;
  if (place.kind == Place::Kind::kBucket) {
    name = names.Of(slow.capture.buckets()[place.bucket].bucket);
    const auto found = slow.typical.buckets.find(name);
    usual = found != slow.typical.buckets.end() ? &found->second : nullptr;
  }
  if (usual == nullptr || usual->count < kLeastForUsual) return "";
  return fmt::format("; {} usually takes {}", name, DurationText(*usual->PercentileUs(50)));
}

std::string AfterComma(const Blame& blame) {
  if (blame.on.empty()) return "";
  return (blame.on.starts_with("on ") ? " " : ", ") + blame.on + blame.further;
}

std::string WhyLate(const SlowEvent& slow, const Names& names, TickRate rate) {
  const Lateness& lateness = slow.capture.head().lateness;
  switch (slow.delay_cause) {
    case format::DelayCause::kBehindEvent:
      return fmt::format("behind {} #{}, which took {}", names.Of(lateness.culprit.id.type()),
                         lateness.culprit.seq, DurationText(rate.Us(lateness.culprit.cost_ticks)));
    case format::DelayCause::kRunqueue:
      return "because its thread was waiting for a CPU" +
             (slow.blames.empty() ? "" : AfterComma(slow.blames[0]));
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
  if (slow.capture.head().was_left_open != 0)
    return "it was left open while its thread did other things; call Suspend before a co_await";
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
std::string Clause(const Cause& cause, const Blame& blame, const std::string& share, bool is_first,
                   const SlowEvent& slow) {
  const Accounting& time = slow.measurement.cost;
  const auto first = [is_first](const std::string& text) { return is_first ? text : ""; };
  switch (cause.verdict) {
    case Verdict::kCpu:
      return "on the CPU " + share +
             first(time.kernel_us > time.user_us && cause.us > time.cpu->us * 3 / 4
                       ? ", mostly in the kernel"
                       : "") +
             first(AfterComma(blame));
    case Verdict::kBlocked:
      return "blocked " + share + AfterComma(blame);
    case Verdict::kPreempted:
      if (cause.detail == Cause::Detail::kInterrupts) return "lost its CPU to interrupts " + share;
      return "waited for a CPU " + share + first(AfterComma(blame)) +
             first(slow.diagnosis.interference.may_have_hidden_quota
                       ? ", or for a quota above its cgroup, which this kernel hides"
                       : "");
    case Verdict::kPageFaults:
      return (is_first ? Faults(cause, time.used) : "page faults") + " took " + share +
             first(AfterComma(blame));
    case Verdict::kThrottled:
      return "held back by its cgroup's CPU quota " + share;
    case Verdict::kPaused:
      return "paused " + share +
             first(cause.detail == Cause::Detail::kSteal
                       ? ", as the hypervisor had its virtual CPU (steal time)"
                       : ", as the whole process or its virtual CPU was stopped");
    default:
      if (cause.detail == Cause::Detail::kSuspended) return "suspended " + share;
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
    if (text.empty() &&
        (cause->verdict != Verdict::kUnknown || cause->detail == Cause::Detail::kSuspended))
      share += " of " + DurationText(cost_us + (was_held ? delay_us : 0));
    const bool is_first = std::ranges::find(causes, cause->verdict, &Cause::verdict) == cause;
    const Blame& blame = slow.blames[cause - causes.begin()];
    const std::size_t most =
        text.empty() && cause->verdict != Verdict::kBlocked ? kFunctionsInSentence : 1;
    text += (text.empty() ? "" : "; ") +
            Clause(*cause, blame, share + Where(cause->place, blame.code, most, slow, names),
                   is_first, slow);
  }
  const Readiness& ready = slow.capture.head().readiness;
  if (ready.descriptors >= kManyReady && ready.descriptors > ready.usual_16ths / 4) {
    text += fmt::format("; {} descriptors were ready, and usually {}",
                        format::CountText(ready.descriptors),
                        format::CountText(std::max(ready.usual_16ths / 16, 1U)));
  }
  text += Usually(causes[0].place, slow, names);
  if (!was_held && delay_us > cost_us / 10)
    text += "; it began " + DurationText(delay_us) + " late";
  return text;
}

std::string Sentence(const RunningEvent& event, const Blame& blame, const Names& names,
                     TickRate rate) {
  std::string where;
  if (event.open_bucket) {
    where = fmt::format(" in {}", names.Of(*event.open_bucket));
  } else if (event.last_lap) {
    where = fmt::format(" past its lap {}", names.Of(*event.last_lap));
  }
  if (!blame.code.empty()) where += (where.empty() ? " in " : ", in ") + CodeText(blame.code, 2);
  return fmt::format("not ended after {}{}{}", DurationText(rate.Us(event.age_ticks)), where,
                     AfterComma(blame));
}

}  // namespace dwell::internal
