#include "telemetry/report/loss_reporter.h"

#include <fmt/core.h>

#include "telemetry/diagnose/capture.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/record_writer.h"

namespace dwell::internal {

void LossReporter::Collect(const std::shared_ptr<WatchedProcess>& process, SeriesId id,
                           LossCounts& counts) {
  const auto take = [](std::atomic<std::uint64_t>& count) {
    return count.load() != 0 ? count.exchange(0) : 0;
  };
  context_.losses.Add(
      {process,
       id,
       {take(counts.slow_folded), take(counts.slow_dropped), take(counts.profile_dropped)}});
}

void LossReporter::Collect(const std::shared_ptr<WatchedProcess>& process, int thread_index,
                           WaveCount& wave) {
  if (wave.count.load(std::memory_order_relaxed) == 0) return;
  const std::uint64_t count = wave.count.exchange(0);
  Victims& victims = victims_[{thread_index, wave.first_seq.load()}];
  victims = {process,
             victims.count + count,
             wave.culprit_seq.load(),
             DelayCauseOf(wave.cause.load()),
             wave.resource.load(),
             wave.max_delay_ticks.load(),
             wave.wave_ticks.load()};
  if (victims_.size() <= kMaxWaves) return;
  victims_.erase(std::min_element(
      victims_.begin(), victims_.end(),
      [](const auto& a, const auto& b) { return a.second.count < b.second.count; }));
}

void LossReporter::Collect() {
  const Segment segment = context_.state.segment;
  for (const auto& process : context_.state.processes.All())
    Collect(process, SeriesId{}, segment.header().processes[process->index()].losses);
  segment.ForEachThread([&](std::size_t index, ThreadSlot& slot) {
    if (slot.has_losses.load() == 0) return;
    const std::shared_ptr<WatchedProcess> process =
        context_.state.processes.Find(SlotOwner::Process(slot.owner.load()));
    if (process == nullptr) return;
    slot.has_losses.store(0);
    segment.ForEachSeries(slot,
                          [&](Series& series) { Collect(process, series.id, series.losses); });
    for (WaveCount& wave : slot.waves.counts) Collect(process, static_cast<int>(index), wave);
  });
}

void LossReporter::WriteVictims(EventKey first, const Victims& victims) {
  format::VictimsRecord record;
  context_.clock.Stamp(record, victims.process->run_identity(), Now());
  record.thread_index = first.thread_index;
  record.resource = victims.resource;
  record.wave = {.cause = runqueue_waves_.RunqueueUs(first) > 0 ? format::DelayCause::kRunqueue
                                                                : victims.cause,
                 .first_seq = first.seq,
                 .lasted_us = context_.clock.Us(victims.wave_ticks)};
  if (victims.culprit_seq != 0)
    record.wave.culprit = {.thread_index = first.thread_index, .seq = victims.culprit_seq};
  record.count = victims.count;
  record.max_delay_us = context_.clock.Us(victims.max_delay_ticks);
  context_.Post(victims.process, format::LineOf(record));
}

void LossReporter::WriteLoss(const LossCounter::Entry& entry) {
  LogEntry line{.lane = LogLane::kAccounts, .rank = kLossRank};
  try {
    format::LossRecord record;
    context_.clock.Stamp(record, entry.process->run_identity(), Now());
    record.resource = entry.id.resource();
    record.resource_name = context_.state.names.OfResource(record.resource);
    record.event = context_.state.names.Of(entry.id.type());
    record.suppressed = entry.loss.suppressed;
    record.dropped = entry.loss.dropped;
    record.profile_dropped = entry.loss.profile_dropped;
    line.lines = format::LineOf(record);
    line.when_done = [&losses = context_.losses, entry](std::size_t written) {
      if (written == 0) losses.PutBack(entry);
    };
  } catch (const std::bad_alloc&) {
    return context_.losses.PutBack(entry);
  }
  context_.log.Post(std::move(line));
}

void LossReporter::Write() {
  std::uint64_t only_late = 0;
  for (const auto& [first, victims] : std::exchange(victims_, {})) {
    only_late += victims.count;
    WriteVictims(first, victims);
  }
  for (const LossCounter::Entry& entry : context_.losses.TakeAll()) WriteLoss(entry);

  const format::HealthCounts health = context_.state.processes.TotalHealth();
  const std::uint64_t lost =
      health[format::HealthCounter::kSlowSuppressed] + health[format::HealthCounter::kSlowDropped];
  if (const std::uint64_t count = lost - std::exchange(said_, lost); count > only_late) {
    context_.Say(fmt::format("slow events counted without a record: {}", format::CountText(count)));
  } else if (count > 0) {
    context_.Say(fmt::format("{} more were late for the same reasons", format::CountText(count)));
  }
}

}  // namespace dwell::internal
