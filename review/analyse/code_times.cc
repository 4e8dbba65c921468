#include "review/analyse/code_times.h"

#include <span>

#include "review/read/line_parser.h"

namespace dwell::review {
namespace {

using Samples = std::span<const format::SampledStack>;

// Some of an event's stacks, and the bucket that they stand for.
struct Sampled {
  Samples samples;
  std::string_view running_in;
  std::string_view waiting_in;
};

// Shares up to `most_us` among the stacks of one kind, and returns how much that was.
double AddStacks(Samples samples, bool waiting, double most_us, const auto& stacks_of) {
  double count = 0;
  for (const format::SampledStack& stack : samples)
    count += stack.is_waiting.value_or(false) == waiting ? static_cast<double>(stack.count) : 0;
  if (count == 0 || most_us <= 0) return 0;
  for (const format::SampledStack& stack : samples) {
    if (stack.is_waiting.value_or(false) != waiting) continue;
    CodeTimes::Stack frames;
    for (const format::Address& frame : stack.frames) frames.push_back(Kept(frame));
    stacks_of(waiting)[frames] += most_us * static_cast<double>(stack.count) / count;
  }
  return most_us;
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
  double left_us = part.total_us;
  if (bucket == sampled.running_in)
    left_us -= AddStacks(sampled.samples, false, std::min(left_us, awake_us), stacks_of);
  if (bucket == sampled.waiting_in)
    left_us -=
        AddStacks(sampled.samples, true,
                  std::min<double>(left_us, thread.blocked_us.value_or(INFINITY)), stacks_of);
  if (left_us > 0) stacks_of(false)[{}] += left_us;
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
           {stacks ? Samples(stacks->samples) : Samples(), bucket_of(false), bucket_of(true)},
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
    const auto* stuck = record ? GetIf<format::StuckRecord>(*record) : nullptr;
    if (stuck == nullptr) continue;
    format::ProfileRecord event{*stuck};

    const format::Gathered& gathered = stuck->gathered;
    const format::BucketTime part{
        .total_us = incident.lasted_us,
        .caller = gathered.wait && stuck->bucket.empty() && !gathered.stacks
                      ? gathered.wait->address
                      : std::nullopt};
    // Only the stacks of what it was last seen doing.
    const bool was_asleep = gathered.wait && gathered.wait->state != "running";
    if (was_asleep) event.thread.cpu_us = 0;
    AddPart(event,
            {gathered.stacks ? Samples(gathered.stacks->samples) : Samples(), stuck->bucket,
             stuck->bucket},
            stuck->bucket, part, rest_);
  }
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
