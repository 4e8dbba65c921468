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

std::string Where(const SlowEvent& slow, const Names& names) {
  const Capture& capture = slow.capture;
  const std::optional<BucketUse>& worst = slow.diagnosis.worst_bucket;
  if (!worst) {
    if (capture.head().nested_ticks > capture.head().other_ticks) return " in nested events";
    return capture.buckets().empty() ? "" : " outside any bucket";
  }
  const std::string_view file = format::BaseName(capture.Text(worst->file));
  std::string site = file.empty() ? "" : fmt::format(" ({}:{})", file, worst->line);
  if (!slow.caller.empty()) site = fmt::format(" (called from {})", slow.caller);
  return fmt::format(
      "{} {}{}",
      worst->total_ticks * 2 > capture.head().event.cost_ticks ? " in" : ", its largest bucket",
      names.Of(worst->bucket), site);
}

std::string Usually(const SlowEvent& slow, const Names& names) {
  std::string name = slow.typical.event;
  const Distribution* usual = &slow.typical.cost;
  if (slow.diagnosis.worst_bucket) {
    name = names.Of(slow.diagnosis.worst_bucket->bucket);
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
  const double half_delay_us = *slow.diagnosis.explained_us / 2;
  const std::string throttled =
      slow.diagnosis.throttled_us.value_or(0) > half_delay_us ? " under its cgroup's quota" : "";
  switch (slow.delay_cause) {
    case format::DelayCause::kBehindEvent:
      return fmt::format("behind {} #{}, which took {}", names.Of(lateness.culprit.id.type()),
                         lateness.culprit.seq, DurationText(rate.Us(lateness.culprit.cost_ticks)));
    case format::DelayCause::kRunqueue:
      return "because its thread was waiting for a CPU" + throttled;
    case format::DelayCause::kBacklog:
      return "in a backlog of ordinary events";
    case format::DelayCause::kUnknown:
      break;
  }
  if (slow.diagnosis.paused_us > half_delay_us) return "while the whole process was stopped";
  return "for a reason that no event on its thread explains";
}

std::string WhyUnknown(const Accounting& time, double cost_us) {
  if (!time.cpu) return "the thread's CPU time was not read";
  if (*time.window_us > 1.5 * cost_us) {
    return fmt::format("the baseline window of {} is too wide", DurationText(*time.window_us));
  }
  return fmt::format("it was on the CPU {} and off it {}", DurationText(time.cpu->us),
                     DurationText(time.off_cpu->us));
}

std::string Cause(const SlowEvent& slow, const Names& names, double cost_us) {
  const Diagnosis& diagnosis = slow.diagnosis;
  const Accounting& time = slow.measurement.cost;
  const std::string share =
      fmt::format("{} of {}{}", DurationText(diagnosis.explained_us.value_or(0)),
                  DurationText(cost_us), Where(slow, names));
  switch (diagnosis.verdict) {
    case Verdict::kCpu:
      return "on the CPU " + share +
             (time.kernel_us > time.user_us ? ", mostly in the kernel" : "");
    case Verdict::kBlocked:
      return "blocked " + share + AfterComma(slow.evidence.CommonestWait());
    case Verdict::kPreempted:
      return "waited for a CPU " + share;
    case Verdict::kPageFaults:
      return fmt::format(
          "{} page faults{} took {}",
          format::CountText(time.used[Usage::kMinorFaults] + time.used[Usage::kMajorFaults]),
          time.used[Usage::kMajorFaults] == 0
              ? ""
              : fmt::format(" ({} from disk)", time.used[Usage::kMajorFaults]),
          share);
    case Verdict::kThrottled:
      return "held back by its cgroup's CPU quota " + share;
    case Verdict::kPaused:
      return "paused " + share + ", as the whole process or its virtual CPU was stopped";
    default:
      return fmt::format("took {}{}, cause unknown: {}", DurationText(cost_us), Where(slow, names),
                         WhyUnknown(time, cost_us));
  }
}

}  // namespace

std::string Sentence(const SlowEvent& slow, const Names& names, TickRate rate) {
  const double cost_us = rate.Us(slow.capture.head().event.cost_ticks);
  const double delay_us = rate.Us(slow.capture.head().delay_ticks());
  if (slow.diagnosis.verdict == Verdict::kQueued) {
    return fmt::format("queued {} {}; its own work took {}", DurationText(delay_us),
                       WhyLate(slow, names, rate), DurationText(cost_us));
  }
  const std::string late =
      delay_us > cost_us / 10 ? "; it began " + DurationText(delay_us) + " late" : "";
  return Cause(slow, names, cost_us) + Usually(slow, names) + late;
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
