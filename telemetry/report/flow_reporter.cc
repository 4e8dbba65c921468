#include "telemetry/report/flow_reporter.h"

#include <fmt/core.h>

#include <cstring>

#include "telemetry/format/quantity.h"
#include "telemetry/format/record_writer.h"
#include "telemetry/format/text.h"
#include "telemetry/report/hook_records.h"

namespace dwell::internal {
namespace {

// Past this many, flows stop waiting for their events.
constexpr std::size_t kMostPendingFlows = 256;
constexpr std::size_t kMostFlowWaves = 256;

}  // namespace

FlowReporter::FlowReporter(ReportContext& context, const RecentStalls& stalls)
    : context_(context),
      stalls_(stalls),
      limiter_(
          context.setup.options.log.burst, context.setup.options.log.per_second,
          [this](Pending&& pending) { Write(pending); },
          [this](Pending&& pending) {
            pending.receipt->is_done = true;
            ++losses_->suppressed[pending.receipt->type];
            CountVictims(pending.wave, 1, pending.capture.flow.total_ticks());
          }) {}

void FlowReporter::Take(std::size_t thread_index, SlowFlows& slow, std::int64_t now_ns) {
  const std::span<const char> memory = context_.state.segment.MemoryOf(slow.ring);
  for (std::size_t left = memory.size() / sizeof(FlowCapture); left > 0; --left) {
    const std::span<const char> front = slow.ring.Front(memory);
    if (front.empty()) break;
    FlowCapture capture{};
    std::memcpy(&capture, front.data(), std::min(front.size(), sizeof capture));
    const auto receipt = std::make_shared<Receipt>(losses_, std::size_t{capture.flow.state.type});
    slow.ring.Pop(front);
    receipt->is_done = capture.run_number != context_.state.run_number;
    if (!receipt->is_done)
      pending_.push_back(
          {capture, receipt, {thread_index, capture.wave}, now_ns + kEvidenceDeadlineNs});
  }
  for (std::size_t type = 0; type < kMaxFlowTypes; ++type) {
    if (slow.suppressed[type].load() != 0)
      losses_->suppressed[type] += slow.suppressed[type].exchange(0);
    if (slow.dropped[type].load() != 0) losses_->dropped[type] += slow.dropped[type].exchange(0);
  }
}

std::optional<std::int64_t> FlowReporter::Round(const Progress& progress, std::int64_t now_ns) {
  // Under `dwell run` there are no flows, and nothing in the segment may pass for one.
  if (context_.setup.place != RunSetup::Place::kEmbedded) return std::nullopt;
  const Segment segment = context_.state.segment;
  segment.ForEachThread([&](std::size_t index, ThreadSlot& slot) {
    if (SlowFlows* slow = segment.Find(slot.slow_flows.Load())) Take(index, *slow, now_ns);
  });

  while (!pending_.empty()) {
    FlowCapture& capture = pending_.front().capture;
    if (HasRunningStage(capture.flow, segment))
      capture.scan_round = segment.header().scan_round.load();
    if (capture.scan_round >= progress.scanned_round && now_ns < pending_.front().deadline_ns &&
        pending_.size() < kMostPendingFlows)
      break;
    Pending next = std::move(pending_.front());
    pending_.pop_front();
    Admit(std::move(next), now_ns);
  }
  const std::optional<std::int64_t> next_ns = limiter_.Release(now_ns);
  return pending_.empty()
             ? next_ns
             : std::min(next_ns.value_or(INT64_MAX), now_ns + kEvidenceDeadlineNs / 10);
}

// A flow with no slow event to blame shares the incident of its wave's first.
void FlowReporter::Admit(Pending pending, std::int64_t now_ns) {
  const EndedFlow& flow = pending.capture.flow;
  pending.number = ++last_number_;
  const std::optional<format::FlowIncident> stall = StallBehind(flow, stalls_, context_.state.rate);
  const auto [wave, is_first] = waves_.try_emplace(pending.wave);
  if (is_first) {
    wave->second = {flow.state.type,
                    {stall.value_or(format::FlowIncident{std::nullopt, pending.number,
                                                         context_.clock.Us(flow.total_ticks())})},
                    pending.number};
  }
  pending.incident = stall.value_or(wave->second.victims.incident);
  if (waves_.size() > kMostFlowWaves)
    waves_.erase(std::ranges::min_element(
        waves_, {}, [](const auto& each) { return each.second.first_number; }));
  const Tick total_ticks = flow.total_ticks();
  if (is_first && !stall)
    context_.NoteIncident(format::DumpRecord::kForIncident, flow.ended_at - total_ticks,
                          flow.ended_at, total_ticks);
  limiter_.Offer(std::move(pending), total_ticks, now_ns);
}

void FlowReporter::ReleaseWaiting() {
  limiter_.ReleaseIf([](const Pending& /*any*/) { return true; });
}

void FlowReporter::Write(const Pending& pending) {
  const std::shared_ptr<WatchedProcess> process = context_.state.processes.Find(0);
  if (process == nullptr) return;
  SlowFlow flow(pending.capture, *process, stalls_, context_);
  format::SlowFlowRecord& record = flow.record;
  record.number = pending.number;
  record.incident = pending.incident;
  const EndedFlow& ended = pending.capture.flow;
  const std::string dump = context_.DumpOf(ended.ended_at - ended.total_ticks(), ended.ended_at);
  record.dump = dump;
  const std::string id = format::FlowIdText(record.run, record.number);
  std::string tags;
  for (const auto& [key, value] : record.tags) tags += fmt::format(" ({}={})", key, value);

  LogEntry entry{.lane = LogLane::kSlow, .rank = pending.capture.flow.total_ticks()};
  entry.lines = format::LineOf(record);
  entry.readable = fmt::format("slow flow #{}{}: {}", id, tags, record.why);
  entry.when_done = [receipt = pending.receipt](std::size_t written) {
    receipt->is_done = written > 0;
  };
  context_.state.slow_list.Add(record);
  if (context_.hook.is_set()) context_.hook.Post(ForHook(record, entry.lines));
  context_.log.Post(std::move(entry));
}

// Those of a wave that has been forgotten are still in the count of their type.
void FlowReporter::CountVictims(WaveKey key, std::uint64_t count, Tick max_total_ticks) {
  const auto wave = waves_.find(key);
  if (wave == waves_.end()) return;
  format::FlowLossRecord::Victims& victims = wave->second.victims;
  victims.count += count;
  victims.max_total_us = std::max<double>(victims.max_total_us, context_.clock.Us(max_total_ticks));
}

bool FlowReporter::has_losses() const {
  const auto is_some = [](const std::atomic<std::uint64_t>& count) { return count.load() != 0; };
  // A wave's victims wait for its first flow, which says what they were behind.
  return (pending_.empty() || waves_.contains(pending_.front().wave)) &&
         (std::ranges::any_of(losses_->suppressed, is_some) ||
          std::ranges::any_of(losses_->dropped, is_some));
}

void FlowReporter::WriteLosses() {
  const std::shared_ptr<WatchedProcess> process = context_.state.processes.Find(0);
  if (process == nullptr || !has_losses()) return;
  const Segment segment = context_.state.segment;
  segment.ForEachThread([&](std::size_t index, ThreadSlot& slot) {
    SlowFlows* slow = segment.Find(slot.slow_flows.Load());
    if (slow == nullptr) return;
    for (SlowFlows::Count& count : slow->counts) {
      const WaveKey key{index, count.wave.load()};
      if (waves_.contains(key))
        CountVictims(key, count.flows.exchange(0), count.max_total_ticks.load());
    }
  });

  for (std::size_t type = 0; type < kMaxFlowTypes; ++type) {
    format::FlowLossRecord record;
    record.suppressed = losses_->suppressed[type].load();
    record.dropped = losses_->dropped[type].load();
    if (record.suppressed + record.dropped == 0) continue;
    context_.clock.Stamp(record, process->run_identity(), Now());
    record.flow = context_.state.names.Of(static_cast<FlowType>(type));
    for (auto& [key, wave] : waves_) {
      if (wave.type != type || wave.victims.count == 0) continue;
      record.victims.push_back(std::exchange(wave.victims, {wave.victims.incident}));
    }
    LogEntry entry{.lane = LogLane::kAccounts, .rank = kLossRank};
    entry.lines = format::LineOf(record);
    entry.readable =
        fmt::format("{} more {} flows were slow, and got no record",
                    format::CountText(record.suppressed + record.dropped), record.flow);
    entry.when_done = [losses = losses_, type, suppressed = record.suppressed,
                       dropped = record.dropped](std::size_t written) {
      losses->suppressed[type] += written == 0 ? suppressed : 0;
      losses->dropped[type] += written == 0 ? dropped : 0;
    };
    losses_->suppressed[type] -= record.suppressed;
    losses_->dropped[type] -= record.dropped;
    context_.log.Post(std::move(entry));
  }
}

void FlowReporter::WriteSummaries(Tick from, Tick to, bool last) {
  const std::shared_ptr<WatchedProcess> process = context_.state.processes.Find(0);
  if (process == nullptr || context_.setup.place != RunSetup::Place::kEmbedded) return;
  Statistics& statistics = context_.state.statistics;
  for (const auto& [lifetime, interval] : statistics.TakeFlowSummaries(last)) {
    context_.Post(process, format::LineOf(SummaryOf(context_.clock, process->run_identity(),
                                                    lifetime, interval, from, to)));
  }

  const std::vector<KeyStats> keys = statistics.TakeKeySummaries();
  std::map<std::pair<std::string_view, bool>, std::uint64_t> unlisted_errors;
  for (const KeyStats& key : keys) {
    if (key.name == format::kInNoBucket) unlisted_errors[{key.key, key.of_flows}] = key.error;
  }
  for (const KeyStats& key : keys) {
    format::KeySummaryRecord record;
    context_.clock.Stamp(record, process->run_identity(), to);
    record.start = context_.clock.Utc(from);
    record.interval = FiguresOf(key, /*with_bins=*/true);
    record.unlisted_error = unlisted_errors[{key.key, key.of_flows}];
    context_.Post(process, format::LineOf(record));
  }
}

}  // namespace dwell::internal
