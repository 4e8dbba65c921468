#include "review/analyse/tracks.h"

namespace dwell::review {

double Tracks::Place(const format::Origin& origin, std::optional<double> monotonic_us) {
  const auto wall_us = static_cast<double>(origin.time.us);
  const double at_us = std::clamp(monotonic_us.value_or(wall_us), -4e15, 4e15);
  double& offset_us = runs.At(origin.run).wall_offset_us;
  offset_us = std::min(offset_us, std::round(wall_us - at_us));
  return at_us;
}

void Tracks::Offer(const EventId& id, TrackEvent event) {
  if (!IsInWindow(event.begin_us - event.delay_us.value_or(0), event.begin_us + event.cost_us))
    return;
  const auto order = [](const TrackEvent& e) {
    return std::tuple(e.source >= TrackEvent::Source::kProfile, e.resource >= 0, e.cost_us,
                      e.source, e.begin_us, e.tid, std::string_view(e.thread_name),
                      std::string_view(e.event));
  };
  const auto [entry, added] = events.try_emplace(id);
  if (!added && order(event) <= order(entry->second)) return;
  if (!added) by_cost_.erase({entry->second.cost_us, id});
  by_cost_.emplace(event.cost_us, id);
  entry->second = std::move(event);
  if (events.size() <= limit_) return;
  events.erase(by_cost_.begin()->second);
  by_cost_.erase(by_cost_.begin());
  truncated = true;
}

TrackEvent Tracks::Begin(const format::EventOrigin& event, TrackEvent::Source source,
                         double cost_us) {
  TrackEvent own{
      source, event.tid, event.resource, std::string(event.event), Place(event, event.begin_us),
      cost_us};
  own.resource_name = event.resource_name;
  own.thread_name = event.thread_name;
  return own;
}

void Tracks::AddEnded(const format::ProfileRecord& event, TrackEvent::Source source,
                      std::string_view why) {
  TrackEvent own = Begin(event, source, event.cost_us);
  own.delay_us = event.delay_us;
  own.verdict = event.verdict;
  own.why = why;
  own.culprit_seq = event.wave.culprit ? event.wave.culprit->seq : 0;
  own.tags = {event.tags.begin(), event.tags.end()};
  for (const auto& [name, bucket] : event.buckets)
    own.buckets.emplace_back(name, bucket.total_us, bucket.count);
  Offer(IdOf(event), std::move(own));
  if (event.wave.culprit) AddLeadUp(event, *event.wave.culprit);
}

void Tracks::AddLeadUp(const format::EventOrigin& event, const format::OtherEvent& other) {
  if (!event.begin_us || !other.begin_us || !other.cost_us) return;
  Offer(
      {std::string(event.run), event.thread_index, other.seq},
      {TrackEvent::Source::kLeadUp, event.tid, other.resource.value_or(0), std::string(other.event),
       std::clamp<double>(*other.begin_us, -4e15, 4e15), *other.cost_us});
}

void Tracks::Add(const format::SlowRecord& event) {
  for (const format::OtherEvent& other : event.recent) AddLeadUp(event, other);
  AddEnded(event, TrackEvent::Source::kSlow, event.why);
}

void Tracks::Add(const format::ProfileRecord& event) {
  AddEnded(event, TrackEvent::Source::kProfile, "");
}

void Tracks::Add(const format::StuckRecord& event) {
  TrackEvent own = Begin(event, TrackEvent::Source::kStuck, event.age_us);
  own.why = event.why;
  Offer(IdOf(event), std::move(own));
}

void Tracks::Add(const format::SummaryRecord& summary) {
  const double end_us = Place(summary, summary.interval.end_us);
  const auto length_us = static_cast<double>(summary.time.us - summary.interval.start.us);
  if (length_us <= 0 || window_) return;
  runs.At(summary.run).throughput[SeriesKey(SeriesOf(summary))][{end_us - length_us, end_us}] =
      static_cast<double>(summary.interval.count) * 1e6 / length_us;
}

void Tracks::Add(const format::MarkRecord& mark) {
  const double at_us = Place(mark, mark.at_us);
  if (IsInWindow(at_us, at_us)) runs.At(mark.run).marks.emplace(at_us, mark.text);
}

void Tracks::Add(const format::ExitRecord& exit) {
  for (const format::LastEvent& open : exit.open_events) {
    if (!open.begin_us || !open.cost_us) continue;
    // The exit came no earlier than the last sight of the event, which bounds the clocks' offset.
    const double end_us = Place(exit, *open.begin_us + *open.cost_us);
    TrackEvent own{TrackEvent::Source::kOpenAtExit,
                   open.tid,
                   open.resource.value_or(0),
                   std::string(open.event),
                   std::max(end_us - *open.cost_us, -4e15),
                   *open.cost_us};
    own.why = "still running when its process ended";
    if (!open.bucket.empty()) own.why.append(", in ").append(open.bucket);
    // Without an index, it must not pass for an event of another thread.
    Offer({std::string(exit.run), open.thread_index.value_or(-1 - open.tid), open.seq},
          std::move(own));
  }
}

void Tracks::Offer(const EventId& id, TrackFlow flow) {
  const double total_us = flow.whole.length_us;
  if (!IsInWindow(flow.whole.begin_us, flow.whole.begin_us + total_us)) return;
  flows.emplace(std::pair(total_us, id), std::move(flow));
  if (flows.size() <= limit_) return;
  flows.erase(flows.begin());
  truncated = true;
}

void Tracks::Add(const format::SlowFlowRecord& flow) {
  TrackFlow own{{std::string(flow.flow), Place(flow, flow.begin_us), flow.total_us},
                std::string(flow.why)};
  for (const format::Stage& stage : flow.stages) {
    if (!stage.begin_us || !stage.thread_index || !stage.seq) continue;
    const double begin_us = std::clamp<double>(*stage.begin_us, -4e15, 4e15);
    const EventId id{flow.run, *stage.thread_index, *stage.seq};
    own.parts.push_back({stage.waited_for.empty() ? "queued for " + std::string(stage.event)
                                                  : "waiting for " + std::string(stage.waited_for),
                         begin_us - stage.delay_us, stage.delay_us});
    own.parts.push_back({std::string(stage.event), begin_us, stage.cost_us, id});
    // A flow does not know its stages' resources.
    TrackEvent event{TrackEvent::Source::kLeadUp, stage.tid, -1,
                     std::string(stage.event),    begin_us,  stage.cost_us};
    event.thread_name = stage.thread_name;
    Offer(id, std::move(event));
  }
  if (!flow.tail_waited_for.empty())
    own.parts.push_back({"waiting for " + std::string(flow.tail_waited_for),
                         own.whole.begin_us + flow.total_us - flow.tail_us, flow.tail_us});
  Offer({std::string(flow.run), kOfFlow, flow.number}, std::move(own));
}

void Tracks::AddDump(const Dump& dump, const Filter& filter) {
  Logged<format::ProfileRecord> for_filter;
  dump.ForEachRecord([&](const format::HistoryRecord& event) {
    static_cast<format::EventOrigin&>(for_filter) = event;
    if (!filter.IsInScope(&for_filter) || !filter.Chooses(&for_filter)) return;
    TrackEvent own = Begin(event, TrackEvent::Source::kHistory, event.cost_us);
    own.delay_us = event.delay_us;
    own.flow_type = event.flow_type;
    own.why = event.state;
    Offer(IdOf(event), std::move(own));
  });

  const format::DumpHead& head = dump.head;
  const auto place = [&](std::string_view run, double at_us) {
    const double placed_us = Place({{head.host, run}, dump.UtcOf(at_us)}, at_us);
    return window_ ? std::clamp(placed_us, window_->from_us, window_->to_us) : placed_us;
  };
  for (const format::DumpedMark& mark : head.marks) {
    Logged<format::MarkRecord> record{{{head, dump.UtcOf(mark.at_us)}, mark.at_us, mark.text}};
    if (filter.IsInScope(&record) && filter.Chooses(&record)) Add(record);
  }
  for (const format::DumpedThread& thread : head.threads) {
    const Logged<format::HeaderRecord> of_run{{{{head.host, thread.run}}}};
    if (!filter.IsInScope(&of_run)) continue;
    const double from_us = place(thread.run, head.from_us);
    RunTracks& run = runs.At(thread.run);
    run.dumps.emplace(from_us, place(thread.run, head.to_us), head.file);
    run.threads.try_emplace({thread.thread_index, thread.tid}, from_us, thread.thread_name);
  }
}

void Tracks::Merge(const Tracks& other) {
  for (const auto& [rank, flow] : other.flows) Offer(rank.second, flow);
  truncated |= other.truncated;
  for (const auto& [id, event] : other.events) Offer(id, event);
  for (const auto& [run, theirs] : other.runs) {
    RunTracks& ours = runs.At(run);
    ours.wall_offset_us = std::min(ours.wall_offset_us, theirs.wall_offset_us);
    ours.marks.insert(theirs.marks.begin(), theirs.marks.end());
    for (const auto& [key, rates] : theirs.throughput)
      ours.throughput[key].insert(rates.begin(), rates.end());
  }
}

}  // namespace dwell::review
