#include "review/analyse/code_times.h"

#include <span>

#include "review/read/line_parser.h"

namespace dwell::review {
namespace {

using Samples = std::span<const format::SampledStack>;

// An event's stacks, the buckets that they stand for, and its causes.
struct Sampled {
  Samples samples;
  std::string_view running_in;
  std::string_view waiting_in;
  std::span<const format::RankedCause> causes;
};

// Shares `times` among the stacks of one kind, and returns whether there are any.
bool AddStacks(Samples samples, bool waiting, const StateTimes& times, const auto& stacks_of) {
  double count = 0;
  for (const format::SampledStack& stack : samples)
    count += stack.is_waiting.value_or(false) == waiting ? static_cast<double>(stack.count) : 0;
  if (count == 0 || times.total_us() <= 0) return false;
  for (const format::SampledStack& stack : samples) {
    if (stack.is_waiting.value_or(false) != waiting) continue;
    CodeTimes::Stack frames;
    for (const format::Address& frame : stack.frames) frames.push_back(Kept(frame));
    stacks_of(waiting)[frames] +=
        times.ScaledTo(times.total_us() * static_cast<double>(stack.count) / count);
  }
  return true;
}

void AddPart(const format::ProfileRecord& event, const Sampled& sampled, std::string_view bucket,
             const format::BucketTime& part, CodeTimes::Times& times) {
  if (part.total_us <= 0) return;
  const CodeAddress caller = Kept(part.caller.value_or(format::Address()));
  const auto stacks_of = [&](bool waiting) -> auto& {
    return times.At(
        std::tuple(event.event, bucket, part.file, part.line, part.function, caller, waiting));
  };
  const format::ThreadTimes& thread = event.thread;
  const double awake_us =
      thread.cpu_us ? *thread.cpu_us + thread.runqueue_us.value_or(0) : INFINITY;
  StateTimes states = StatesOfBucket(event, sampled.causes, bucket, part.total_us);
  double left_us = part.total_us;
  const auto move_to_stacks = [&](bool waiting, double us, const StateTimes& proportions) {
    const StateTimes moved = proportions.ScaledTo(us, StateTimes::kOnCpu);
    if (!AddStacks(sampled.samples, waiting, moved, stacks_of)) return;
    left_us -= us;
    states = states.Without(moved);
  };
  if (!sampled.samples.empty() && bucket == sampled.running_in) {
    StateTimes awake(StateTimes::kOnCpu, states[StateTimes::kOnCpu]);
    awake += {StateTimes::kRunnable, states[StateTimes::kRunnable]};
    move_to_stacks(false, std::min(left_us, awake_us), awake);
  }
  if (!sampled.samples.empty() && bucket == sampled.waiting_in) {
    move_to_stacks(true, std::min<double>(left_us, thread.blocked_us.value_or(INFINITY)),
                   {StateTimes::kBlocked, 1});
  }
  if (left_us > 0) stacks_of(false)[{}] += states.ScaledTo(left_us);
}

void AddParts(const format::ProfileRecord& event, const Sampled& sampled, CodeTimes::Times& times) {
  for (const auto& [name, bucket] : event.buckets) AddPart(event, sampled, name, bucket, times);
  AddPart(event, sampled, "", {.total_us = event.other_us}, times);
}

}  // namespace

void CodeTimes::Add(const format::SlowRecord& event) {
  const auto bucket_of = [&event](bool waiting) {
    const auto cause =
        std::ranges::find_if(event.causes, [waiting](const format::RankedCause& each) {
          return waiting ? each.verdict == format::Verdict::kBlocked
                         : each.verdict == format::Verdict::kCpu ||
                               each.verdict == format::Verdict::kPageFaults;
        });
    if (cause == event.causes.end() || cause->place.empty()) return event.worst_bucket;
    return cause->place == format::kInNoBucket ? std::string_view() : cause->place;
  };
  const std::optional<format::Stacks>& stacks = event.gathered.stacks;
  AddParts(event,
           {stacks ? Samples(stacks->samples) : Samples(), bucket_of(false), bucket_of(true),
            event.causes},
           slow_);
}

void CodeTimes::Add(const format::ProfileRecord& event) {
  const bool slow =
      event.delay_us.value_or(0) + event.cost_us > event.threshold_us.value_or(INFINITY);
  AddParts(event, {}, slow ? slow_in_profile_ : rest_);
}

void CodeTimes::AddUnfinished(const std::vector<Incident>& unfinished) {
  LineParser parser(Detail::kOfEvents);
  for (const Incident& incident : unfinished) {
    const std::optional<Record> record = parser.ParseKept(incident.head->json);
    if (const auto* stuck = record ? GetIf<format::StuckRecord>(*record) : nullptr)
      AddUnfinished(*stuck, incident.lasted_us);
  }
}

void CodeTimes::AddUnfinished(const format::StuckRecord& stuck, double lasted_us) {
  format::ProfileRecord event{stuck};
  event.cost_us = lasted_us;

  const format::Gathered& gathered = stuck.gathered;
  const format::BucketTime part{.total_us = lasted_us,
                                .caller = gathered.wait && stuck.bucket.empty() && !gathered.stacks
                                              ? gathered.wait->address
                                              : std::nullopt};
  // Only the stacks of what it was last seen doing.
  const bool was_asleep = gathered.wait && gathered.wait->state != "running";
  if (was_asleep) event.thread.cpu_us = 0;
  if (gathered.wait) event.verdict = was_asleep ? format::Verdict::kBlocked : format::Verdict::kCpu;
  AddPart(
      event,
      {gathered.stacks ? Samples(gathered.stacks->samples) : Samples(), stuck.bucket, stuck.bucket},
      stuck.bucket, part, rest_);
}

void CodeTimes::Merge(const CodeTimes& other) {
  slow_ += other.slow_;
  slow_in_profile_ += other.slow_in_profile_;
  rest_ += other.rest_;
}

CodeTimes::Times CodeTimes::Total() const {
  Times total = slow_.empty() ? slow_in_profile_ : slow_;
  total += rest_;
  return total;
}

}  // namespace dwell::review
