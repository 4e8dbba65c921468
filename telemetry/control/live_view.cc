#include "telemetry/control/live_view.h"

#include <algorithm>

#include "telemetry/os/descriptors.h"
#include "telemetry/report/flow_records.h"
#include "telemetry/report/run_records.h"
#include "telemetry/report/thread_names.h"

namespace dwell::internal {
namespace {

constexpr std::size_t kMaxListedInFlight = 64;

std::vector<format::ListedSlow> Listed(const std::vector<SlowList::Entry>& entries,
                                       const Names& names, const RecordClock& clock,
                                       bool merges_processes) {
  std::vector<format::ListedSlow> listed;
  listed.reserve(entries.size());
  for (const SlowList::Entry& entry : entries) {
    const PastEvent& event = entry.event;
    const Tick age_ticks = std::max(Now(), event.begin) - event.begin;
    listed.push_back(
        {{event.id.resource(), names.Of(event.id.type()), entry.thread_index, event.seq,
          clock.Us(age_ticks), merges_processes ? entry.run : std::string_view()},
         clock.Utc(event.begin),
         entry.delay_ticks ? std::optional(clock.Us(*entry.delay_ticks)) : std::nullopt,
         clock.Us(event.cost_ticks),
         entry.verdict,
         entry.why});
  }
  return listed;
}

}  // namespace

format::LiveHealth HealthOf(const RunState& state) {
  return {state.processes.TotalHealth(), state.memory_bytes(),
          static_cast<std::uint64_t>(OpenDescriptors())};
}

LiveView LiveView::Take(RunState& state, Period period) {
  LiveView view{.settings = state.settings.Current(),
                .events = state.statistics.Read(std::nullopt, period),
                .slow = state.slow_list.Read(),
                .health = HealthOf(state)};
  view.flows = state.statistics.ReadFlows(period);
  view.keys = state.statistics.ReadKeys(period);
  const Tick now = Now();
  state.segment.ForEachThread([&](std::size_t index, ThreadSlot& slot) {
    ForEachRunningEvent(state.segment, index, slot, now,
                        [&](std::size_t /*depth*/, const RunningEvent& event) {
                          if (state.processes.PidOf(event.process) != Processes::kNone)
                            view.running.push_back(event);
                        });
  });
  std::sort(view.running.begin(), view.running.end(),
            [](const RunningEvent& a, const RunningEvent& b) { return a.begin < b.begin; });
  if (!view.running.empty()) view.oldest_running_us = state.rate.Us(view.running[0].age_ticks);
  for (const RunningEvent& event :
       std::span(view.running).first(std::min(view.running.size(), kMaxListedInFlight))) {
    const auto process =
        event.age_ticks > event.threshold_ticks ? state.processes.Find(event.process) : nullptr;
    if (process != nullptr) view.thread_names[event.tid] = NameOfThread(*process, event.tid);
  }
  return view;
}

void FillStatsReply(const LiveView& view, bool with_bins, const Names& names,
                    const RecordClock& clock, format::StatsReply& reply) {
  reply.settings = SettingsOf(view.settings);
  for (const EventStats& stats : view.events) {
    reply.events.push_back(
        {FiguresOf(stats, with_bins),
         stats.resource,
         stats.event,
         {format::NameOf(view.settings.ModeOf(stats.resource), format::kModeNames),
          format::InUs(view.settings.ThresholdOf(stats.resource, stats.event))},
         stats.resource_name});
  }
  for (const FlowStats& stats : view.flows)
    reply.flows.push_back({FiguresOf(stats, with_bins), stats.flow,
                           format::InUs(view.settings.ThresholdOfFlow(stats.flow))});
  for (const KeyStats& stats : view.keys) reply.keys.push_back(FiguresOf(stats, with_bins));
  for (const auto& [flow, number, time, total_us, why] : view.slow.latest_flows) {
    const auto age_us =
        static_cast<double>(std::max<std::int64_t>(clock.Utc(Now()).us - time.us, 0));
    reply.latest_flows.push_back({time, flow, number, age_us, total_us, why});
  }
  for (const RunningEvent& event :
       std::span(view.running).first(std::min(view.running.size(), kMaxListedInFlight))) {
    reply.in_flight.push_back({{event.id.resource(), names.Of(event.id.type()), event.thread_index,
                                event.seq, clock.Us(event.age_ticks)},
                               event.tid,
                               clock.Us(event.threshold_ticks),
                               event.open_bucket ? names.Of(*event.open_bucket) : ""});
    if (const auto stuck = view.slow.stuck.find(event.thread_index);
        stuck != view.slow.stuck.end() && stuck->second.first == event.seq)
      reply.in_flight.back().why = stuck->second.second;
    if (view.thread_names.contains(event.tid))
      reply.in_flight.back().thread_name = view.thread_names.at(event.tid);
    for (const auto& process : view.processes) {
      if (process->index() == event.process)
        reply.in_flight.back().run = process->run_identity().run;
    }
  }
  reply.latest = Listed(view.slow.latest, names, clock, !view.processes.empty());
  reply.worst = Listed(view.slow.worst, names, clock, !view.processes.empty());
  for (std::size_t i = 0; i < view.slow.verdicts.size(); ++i)
    reply.verdicts.emplace_back(format::kVerdictNames[i], view.slow.verdicts[i]);
  reply.health = view.health;
}

}  // namespace dwell::internal
