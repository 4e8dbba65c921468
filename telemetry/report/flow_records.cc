#include "telemetry/report/flow_records.h"

#include <fmt/format.h>

#include "telemetry/diagnose/capture.h"
#include "telemetry/format/quantity.h"
#include "telemetry/report/run_records.h"
#include "telemetry/report/thread_names.h"

namespace dwell::internal {
namespace {

constexpr std::size_t kPartsInSentence = 4;

int ThreadIndexOf(const FlowStage& stage) {
  return static_cast<int>((stage.thread - 1U) % kMaxThreads);
}

struct Blocker {
  int thread_index;
  PastEvent event;
};

// Back-pressure: the flow's queue stood still while the thread of a later stage was stalled, and
// moved when that stall ended.
std::optional<Blocker> StallDownstream(const EndedFlow& flow, std::size_t index,
                                       const RecentStalls& stalls) {
  const FlowPart delay = flow.Delay(index);
  for (std::size_t later = index + 1; later < flow.stage_count(); ++later) {
    const int thread_index = ThreadIndexOf(flow.state.stages[later]);
    if (thread_index == ThreadIndexOf(flow.state.stages[index])) continue;
    // The stalled event makes room in the queue a little before it ends.
    const RecentStalls::Stall* stall =
        stalls.During(thread_index, delay.begin, delay.end() + delay.ticks / 8);
    if (stall != nullptr && stall->run.begin < delay.begin + delay.ticks / 4 &&
        stall->run.end() > delay.end() - delay.ticks / 4)
      return Blocker{thread_index, stall->event};
  }
  return std::nullopt;
}

// The event that held a stage up during its delay. One that was long but not slow is known only if
// the stage's own event was late for it.
std::optional<Blocker> HeldUpBy(const EndedFlow& flow, std::size_t index,
                                const RecentStalls& stalls) {
  const FlowStage& stage = flow.state.stages[index];
  const int thread_index = ThreadIndexOf(stage);
  const FlowPart delay = flow.Delay(index);
  // Its place in time is less exact than its length.
  const Tick slack_ticks = flow.Other().ticks / 128 + flow.total_ticks() / (1 << 20);
  const RecentStalls::Stall* own = stalls.Of({stage.seq, stage.thread});
  const RecentStalls::Stall* other =
      stalls.During(thread_index, delay.begin, delay.end() + slack_ticks);
  if (other != nullptr && other != own) return Blocker{thread_index, other->event};
  if (own != nullptr && own->is_only_late) {
    const PastEvent& culprit = own->lateness.culprit;
    if (culprit.seq != 0 && culprit.end() > delay.begin) return Blocker{thread_index, culprit};
    if (DelayCauseOf(own->lateness.cause) != format::DelayCause::kUnknown) return std::nullopt;
  }
  return stage.waited_for == 0 ? StallDownstream(flow, index, stalls) : std::nullopt;
}

}  // namespace

std::optional<format::FlowIncident> StallBehind(const EndedFlow& flow, const RecentStalls& stalls,
                                                TickRate rate) {
  const FlowPart part = flow.LongestPart();
  if (part.kind != FlowPart::kDelay && part.kind != FlowPart::kCost) return std::nullopt;
  const FlowStage& stage = flow.state.stages[part.stage];
  if (const auto behind =
          part.kind == FlowPart::kDelay ? HeldUpBy(flow, part.stage, stalls) : std::nullopt)
    return format::FlowIncident{behind->thread_index, behind->event.seq,
                                rate.Us(behind->event.cost_ticks)};
  const RecentStalls::Stall* own = stalls.Of({stage.seq, stage.thread});
  if (own == nullptr) return std::nullopt;
  if (own->is_only_late && part.kind == FlowPart::kDelay)
    return format::FlowIncident{own->thread_index, own->lateness.first_seq,
                                rate.Us(own->lateness.wave_ticks)};
  // A suspension, or a delay that the observer found, is within the stall of the stage's own event.
  const bool is_within = part.kind == FlowPart::kCost ||
                         part.end() > own->event.begin + part.ticks / 2 ||
                         own->lasted_ticks > own->event.cost_ticks;
  if (own->is_only_late || !is_within) return std::nullopt;
  return format::FlowIncident{own->thread_index, own->event.seq, rate.Us(own->lasted_ticks)};
}

bool HasRunningStage(const EndedFlow& flow, Segment segment) {
  bool is_running = false;
  for (const FlowStage& stage : std::span(flow.state.stages, flow.stage_count())) {
    ThreadSlot* slot = segment.Thread(ThreadIndexOf(stage));
    if (slot == nullptr) continue;
    ForEachRunningEvent(segment, ThreadIndexOf(stage), *slot, kNoTick,
                        [&](std::size_t /*depth*/, const RunningEvent& event) {
                          is_running |= static_cast<std::uint32_t>(event.seq) == stage.seq;
                        });
  }
  return is_running;
}

std::string_view SlowFlow::WaitName(std::uint8_t waited_for) const {
  return waited_for != 0 ? context_.state.names.Of(BucketAt(waited_for - 1U)) : "";
}

format::Stage SlowFlow::StageAt(std::size_t index) {
  const FlowStage& stage = flow_.state.stages[index];
  const RecordClock& clock = context_.clock;
  format::Stage fields{.event = context_.state.names.Of(EventType{stage.type}),
                       .thread_index = ThreadIndexOf(stage),
                       .seq = stage.seq,
                       .begin_us = clock.MonotonicUs(flow_.Cost(index).begin),
                       .delay_us = clock.Us(flow_.Delay(index).ticks),
                       .cost_us = clock.Us(flow_.Cost(index).ticks),
                       .waited_for = WaitName(stage.waited_for)};
  if (const ThreadSlot* slot = context_.state.segment.Thread(ThreadIndexOf(stage))) {
    const std::uint64_t last_seq = slot->last_seq.load();
    fields.seq = last_seq - std::min<std::uint64_t>(
                                static_cast<std::uint32_t>(last_seq) - stage.seq, last_seq);
    // A thread that began later has only taken over the slot.
    fields.tid = *fields.seq >= slot->first_seq.load() ? slot->tid.load() : 0;
    if (fields.tid != 0)
      fields.thread_name = Keep(NameOfThread(process_, static_cast<int>(fields.tid)));
  }
  if (const std::optional<Blocker> behind = HeldUpBy(flow_, index, stalls_)) {
    const PastEvent& event = behind->event;
    fields.behind = {behind->thread_index,
                     event.seq,
                     event.id.resource(),
                     context_.state.names.Of(event.id.type()),
                     clock.MonotonicUs(event.begin),
                     clock.Us(event.cost_ticks)};
    if (behind->thread_index != ThreadIndexOf(stage)) fields.is_behind_downstream = true;
  }
  if (const RecentStalls::Stall* own = stalls_.Of({stage.seq, stage.thread})) {
    fields.is_slow = true;
    fields.thread_index = own->thread_index;
    fields.seq = own->event.seq;
  }
  return fields;
}

std::string SlowFlow::Where(const FlowPart& part) const {
  if (part.kind == FlowPart::kOther) return "in shorter stages";
  const std::string_view wait =
      part.kind == FlowPart::kTail ? record.tail_waited_for : record.stages[part.stage].waited_for;
  if (part.kind != FlowPart::kCost && !wait.empty()) return fmt::format("waiting for {}", wait);
  if (part.kind == FlowPart::kTail)
    return record.stages.empty() ? "with no stage" : "after its last stage";
  return fmt::format("{} {}", part.kind == FlowPart::kCost ? "in" : "queued for",
                     record.stages[part.stage].event);
}

std::string SlowFlow::Sentence() const {
  std::vector<FlowPart> parts;
  flow_.ForEachPart([&](const FlowPart& part) {
    if (part.ticks > 0 && part.ticks >= flow_.total_ticks() / 10) parts.push_back(part);
  });
  std::ranges::stable_sort(parts, std::greater(), &FlowPart::ticks);
  parts.resize(std::min(parts.size(), kPartsInSentence));

  std::string text = fmt::format("{} took {}", record.flow, format::DurationText(record.total_us));
  for (const FlowPart& part : parts) {
    text += fmt::format("{} {} {}", &part == parts.data() ? ":" : ",",
                        format::DurationText(context_.clock.Us(part.ticks)), Where(part));
    const format::Stage* stage =
        part.kind <= FlowPart::kCost ? &record.stages[part.stage] : nullptr;
    if (part.kind == FlowPart::kDelay && stage->behind) text += " " + format::BehindText(*stage);
    if (part.kind == FlowPart::kCost && stage->is_slow)
      text += fmt::format(" #{}", stage->seq.value_or(0));
  }
  return text;
}

SlowFlow::SlowFlow(const FlowCapture& capture, const WatchedProcess& process,
                   const RecentStalls& stalls, const ReportContext& context)
    : flow_(capture.flow), process_(process), stalls_(stalls), context_(context) {
  const FlowState& state = flow_.state;
  const RecordClock& clock = context.clock;
  clock.Stamp(record, process.run_identity(), flow_.begin());
  record.flow = context.state.names.Of(FlowType{state.type});
  record.tid = capture.tid;
  record.begin_us = clock.MonotonicUs(flow_.begin());
  record.threshold_us = clock.Us(capture.threshold_ticks);
  record.total_us = clock.Us(flow_.total_ticks());
  for (std::size_t i = 0; i < flow_.stage_count(); ++i) record.stages.push_back(StageAt(i));
  if (flow_.Other().ticks > 0) {
    record.stages.push_back({.event = format::kInNoBucket,
                             .delay_us = clock.Us(TicksOf(state.other_delay_ticks)),
                             .cost_us = clock.Us(TicksOf(state.other_cost_ticks))});
  }
  record.tail_us = clock.Us(flow_.Tail().ticks);
  record.tail_waited_for = WaitName(state.waits_for);

  const KeyId key{state.key};
  if (const std::string_view name = Keep(key ? context.state.statistics.NameOf(key) : "");
      !name.empty())
    record.tags.emplace_back(context.state.names.Of(static_cast<KeyType>(key.type())), name);
  if (std::ranges::count(state.trace_id, 0) < std::ssize(state.trace_id)) {
    record.trace_id = Keep(fmt::format("{:02x}", fmt::join(state.trace_id, "")));
    record.parent_span_id = Keep(fmt::format("{:02x}", fmt::join(state.parent_span_id, "")));
  }

  const FlowPart longest = flow_.LongestPart();
  record.cause = {format::kFlowPartNames[longest.kind],
                  longest.kind <= FlowPart::kCost ? std::optional(longest.stage) : std::nullopt,
                  clock.Us(longest.ticks), Keep(Where(longest))};
  record.why = Keep(Sentence());
}

format::FlowFigures FiguresOf(const FlowStats& stats, bool with_bins) {
  format::FlowFigures figures{.count = stats.count, .slow = stats.slow, .unended = stats.unended};
  figures.total = FiguresOf(stats.total, with_bins);
  figures.tail = FiguresOf(stats.tail, with_bins);
  for (const auto& [name, stage] : stats.stages) {
    format::StageFigures& own = figures.stages.emplace_back(name, format::StageFigures()).second;
    own.delay = FiguresOf(stage.delay, with_bins);
    own.cost = FiguresOf(stage.cost, with_bins);
  }
  for (const auto& [name, wait] : stats.waits)
    figures.waits.emplace_back(name, FiguresOf(wait, with_bins));
  return figures;
}

format::FlowSummaryRecord SummaryOf(const RecordClock& clock, const format::RunIdentity& run,
                                    const FlowStats& lifetime, const FlowStats& interval, Tick from,
                                    Tick to) {
  format::FlowSummaryRecord record;
  clock.Stamp(record, run, to);
  record.flow = lifetime.flow;
  record.start = clock.Utc(from);
  record.lifetime_count = lifetime.count;
  record.lifetime_slow = lifetime.slow;
  record.interval = FiguresOf(interval, /*with_bins=*/true);
  return record;
}

format::KeyFigures FiguresOf(const KeyStats& stats, bool with_bins) {
  return {stats.key,
          stats.name,
          stats.of_flows,
          stats.count,
          stats.slow,
          stats.error,
          FiguresOf(stats.time, with_bins)};
}

}  // namespace dwell::internal
