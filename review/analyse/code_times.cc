#include "review/analyse/code_times.h"

#include <span>

#include "review/read/line_parser.h"

namespace dwell::review {
namespace {

using Samples = std::span<const format::SampledStack>;

void AddPart(const format::ProfileRecord& event, Samples sampled, std::string_view bucket,
             const format::BucketTime& part, CodeTimes::Times& times) {
  if (part.total_us <= 0) return;
  const format::Address caller = part.caller.value_or(format::Address());
  auto& stacks = times.At(std::tuple(event.event, bucket, part.file, part.line, part.function,
                                     caller.module, caller.build_id, caller.offset));
  double sampled_us = 0;
  if (bucket == event.worst_bucket && !sampled.empty()) {
    const format::ThreadTimes& thread = event.thread;
    sampled_us = part.total_us;
    if (thread.cpu_us)
      sampled_us = std::min(sampled_us, *thread.cpu_us + thread.runqueue_us.value_or(0));
    double samples = 0;
    for (const format::SampledStack& stack : sampled) samples += static_cast<double>(stack.count);
    for (const format::SampledStack& stack : sampled) {
      CodeTimes::Stack frames;
      for (const format::Address& frame : stack.frames) frames.push_back(Kept(frame));
      stacks[frames] += sampled_us * static_cast<double>(stack.count) / samples;
    }
  }
  if (part.total_us > sampled_us) stacks[{}] += part.total_us - sampled_us;
}

void AddParts(const format::ProfileRecord& event, Samples sampled, CodeTimes::Times& times) {
  for (const auto& [name, bucket] : event.buckets) AddPart(event, sampled, name, bucket, times);
  AddPart(event, sampled, "", {.total_us = event.other_us}, times);
}

}  // namespace

void CodeTimes::Add(const format::SlowRecord& event) {
  const std::optional<format::Stacks>& stacks = event.gathered.stacks;
  AddParts(event, stacks ? Samples(stacks->samples) : Samples(), slow_);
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
    event.worst_bucket = stuck->bucket;
    const format::Gathered& gathered = stuck->gathered;
    const format::BucketTime part{
        .total_us = incident.lasted_us,
        .caller = gathered.wait && stuck->bucket.empty() ? gathered.wait->address : std::nullopt};
    AddPart(event, gathered.stacks ? Samples(gathered.stacks->samples) : Samples(), stuck->bucket,
            part, rest_);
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
