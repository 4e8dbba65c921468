// The records that a slow flow leads to: those of its stages and of what held them up, and the
// other flows of its trace.

#ifndef DWELL_REVIEW_ANALYSE_FLOW_LINKS_H_
#define DWELL_REVIEW_ANALYSE_FLOW_LINKS_H_

#include <map>
#include <set>

#include "review/analyse/incidents.h"

namespace dwell::review {

struct FlowLinks {
  static constexpr std::size_t kMostInTrace = 100;

  static FlowLinks Of(const format::SlowFlowRecord& flow) {
    FlowLinks links{.trace_id = std::string(flow.trace_id)};
    for (const format::Stage& stage : flow.stages) {
      if (!stage.thread_index || !stage.seq) continue;
      links.wanted.emplace(flow.run, *stage.thread_index, *stage.seq);
      if (stage.behind)
        links.wanted.emplace(flow.run, stage.behind->thread_index.value_or(*stage.thread_index),
                             stage.behind->seq);
    }
    return links;
  }

  void Add(const format::SlowRecord& event) {
    if (!wanted.empty() && wanted.contains(IdOf(event))) whys[IdOf(event)] = event.why;
  }

  void Add(const Logged<format::SlowFlowRecord>& flow) {
    if (!trace_id.empty() && flow.trace_id == trace_id) Offer(KeptEvent::From(flow));
  }

  void Merge(const FlowLinks& other) {
    whys.insert(other.whys.begin(), other.whys.end());
    for (const auto& [order, flow] : other.in_trace) Offer(flow);
  }

  void Offer(const KeptEvent& flow) {
    in_trace.try_emplace({flow.time_us, flow.id}, flow);
    if (in_trace.size() > kMostInTrace) in_trace.erase(std::prev(in_trace.end()));
  }

  std::set<EventId> wanted;
  std::string trace_id;

  std::map<EventId, std::string> whys;
  std::map<std::pair<std::int64_t, EventId>, KeptEvent> in_trace;  // By time.
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_FLOW_LINKS_H_
