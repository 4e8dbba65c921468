#include "telemetry/state/run_state.h"

namespace dwell::internal {
namespace {

void Forget(LossCounts& losses) {
  losses.slow_folded.store(0);
  losses.slow_dropped.store(0);
  losses.profile_dropped.store(0);
}

}  // namespace

RunState::RunState(Segment shared, std::uint64_t number, TickRate tick_rate,
                   std::uint64_t memory_limit)
    : segment(shared),
      run_number(number),
      rate(tick_rate),
      shares(memory_limit),
      budget(shares.observer_bytes),
      names(segment.header().names),
      processes(segment),
      statistics(segment, names, processes, budget, rate),
      settings(segment, names, statistics, rate) {
  SegmentHeader& header = segment.header();
  segment.SetLimits(shares.segment_bytes, shares.threads);
  header.ticks_per_ms.store(rate.Ticks(std::chrono::milliseconds(1)));
  header.doorbell.parked.store(0);
  header.description.began_at = Now();

  // Only an embedded host, which is process 0, has had an earlier run. Captures name their run.
  statistics.DiscardNew();
  for (std::atomic<std::uint64_t>& count : header.processes[0].health) count.store(0);
  Forget(header.processes[0].losses);
  segment.ForEachThread([this](std::size_t /*index*/, ThreadSlot& slot) {
    segment.ForEachSeries(slot, [](Series& series) { Forget(series.losses); });
    for (WaveCount& wave : slot.waves.counts) wave.count.store(0);
    if (SlowFlows* flows = segment.Find(slot.slow_flows.Load())) {
      for (auto& count : flows->suppressed) count.store(0);
      for (auto& count : flows->dropped) count.store(0);
    }
  });
  for (Note note{}; header.notes.Take(note);) {
  }
}

}  // namespace dwell::internal
