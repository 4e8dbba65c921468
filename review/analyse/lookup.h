#ifndef DWELL_REVIEW_ANALYSE_LOOKUP_H_
#define DWELL_REVIEW_ANALYSE_LOOKUP_H_

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>

#include "review/analyse/incidents.h"
#include "telemetry/format/dump_records.h"

namespace dwell::review {

// The costliest event that matches. Of one event's records it prefers the slow one, which says the
// most.
struct Lookup {
  using Rank = std::tuple<double, bool, EventId>;

  void Add(const Logged<format::SlowRecord>& event) { Consider(event, event.StallUs()); }
  void Add(const Logged<format::ProfileRecord>& event) {
    Consider(event, event.state == format::DumpedType::kOpen ? 0 : double{event.cost_us});
  }
  // Of one hang, a record from before its process died has the stack, though its age is less.
  void Add(const Logged<format::StuckRecord>& event) {
    constexpr double kBelowAnyOtherUs = 1;
    Consider(event, seq && event.is_recovered() ? kBelowAnyOtherUs : double{event.age_us});
  }

  // A flow that was not asked for ranks below every event.
  void Add(const Logged<format::SlowFlowRecord>& flow) {
    const bool is_asked_for = thread_index == kOfFlow ? flow.number == seq : !thread_index && !seq;
    if (is_asked_for && (trace_id.empty() || flow.trace_id == trace_id))
      Offer({-1 / (1 + flow.total_us), true, {std::string(flow.run), kOfFlow, flow.number}},
            flow.json);
  }

  template <typename Kind>
  void Consider(const Logged<Kind>& event, double cost_us) {
    if (!trace_id.empty() || event.thread_index != thread_index.value_or(event.thread_index) ||
        event.seq != seq.value_or(event.seq)) {
      return;
    }
    if (seq) NoteMatch(IdOf(event));
    if (best && cost_us < std::get<0>(*best)) return;
    Offer({cost_us, std::is_same_v<Kind, format::SlowRecord>, IdOf(event)}, event.json);
  }
  void Merge(const Lookup& other) {
    if (other.best) Offer(*other.best, other.json);
    for (const EventId& id : other.matches) NoteMatch(id);
  }

  void NoteMatch(const EventId& id) {
    constexpr std::size_t kKept = 6;
    matches.insert(id);
    if (matches.size() > kKept) matches.erase(std::prev(matches.end()));
  }
  void Offer(const Rank& rank, std::string_view record) {
    if (best && rank <= *best) return;
    best = rank;
    json = record;
  }

  std::optional<std::int64_t> thread_index;
  std::optional<std::uint64_t> seq;
  std::string trace_id;
  std::set<EventId> matches;  // The first few events that have that number.
  std::optional<Rank> best;
  std::string json;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_LOOKUP_H_
