// An event or a flow that outlives the line it was read from.

#ifndef DWELL_REVIEW_ANALYSE_KEPT_EVENT_H_
#define DWELL_REVIEW_ANALYSE_KEPT_EVENT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>

#include "review/read/records.h"

namespace dwell::review {

// The run, the thread's index and the event's number.
using EventId = std::tuple<std::string, std::int64_t, std::uint64_t>;

inline EventId IdOf(const format::EventOrigin& event) {
  return {std::string(event.run), event.thread_index, event.seq};
}

// In place of a thread's index, for a flow.
inline constexpr std::int64_t kOfFlow = -2;

// "9f3c51d2:2:912004", as `dwell show --id` takes it.
std::string IdText(const EventId& id);

// "key=value, key=value", cut to a length that suits a line.
std::string TagsText(const format::Named<std::string_view>& tags);

// The thread that held up its chain of locks; or for a deadlock, the lowest in that. 0 if unknown.
std::int64_t HolderOf(const format::Gathered& gathered);

// What a list of events shows of one, and its whole record.
struct KeptEvent {
  static KeptEvent From(const Logged<format::SlowRecord>& event);
  // Its `cost_us` is its age.
  static KeptEvent From(const Logged<format::StuckRecord>& event);

  // Its `cost_us` is its length.
  static KeptEvent From(const Logged<format::BacklogRecord>& backlog);

  // Its `event` is its type, and its `cost_us` its total.
  static KeptEvent From(const Logged<format::SlowFlowRecord>& flow);

  bool is_flow() const { return std::get<1>(id) == kOfFlow; }
  std::string IdText() const { return review::IdText(id); }

  EventId id;
  std::int64_t time_us = 0;
  std::string host;
  std::int64_t resource = 0;
  std::string resource_name;
  bool is_recovered = false;   // Of a stuck event.
  bool was_suspended = false;  // For most of its time.
  std::string event;
  format::Verdict verdict = format::Verdict::kUnknown;
  std::optional<double> delay_us;
  double cost_us = 0;
  std::string why;
  std::string path;  // The host's functions, as "Route < Dispatch".
  std::int64_t tid = 0;
  std::int64_t holder_tid = 0;
  std::string tags;  // Of a stuck event, as "key=value, key=value".
  std::string dump;  // The name of the one that covers it, for DumpFinder; or empty.
  std::string json;  // Empty if it is far longer than any that dwell writes.
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_KEPT_EVENT_H_
