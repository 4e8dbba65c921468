// The worst incidents: a slow event, and the events that were late behind it; or all the events
// that one pause of a host held up; or the holder of a lock and its waiters.
//
// The parts of an incident may be far apart in the logs, and memory must not grow with them. Every
// part states how long the cause lasted, so each knows the incident's rank by itself, and can be
// turned away as soon as enough worse ones have been seen.

#ifndef DWELL_REVIEW_ANALYSE_INCIDENTS_H_
#define DWELL_REVIEW_ANALYSE_INCIDENTS_H_

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "review/analyse/kept_event.h"
#include "review/analyse/sums.h"

namespace dwell::review {

// What happened to the process of an event that never ended.
enum class Fate : std::uint8_t {
  kShutDown,  // It exited cleanly, most likely by that very event.
  kExited,    // It exited, or stopped dwell, without waiting for the event.
  kKilled,
  kVanished,  // It ended in a way that dwell did not see.
  kUnknown,   // The log ends, and says nothing.
};

struct Incident {
  Incident& operator+=(const Incident& other);

  bool is_hang() const { return fate && fate != Fate::kShutDown; }
  // The verdict; an event that never ended has none.
  std::string_view label() const {
    if (fate) return "stuck";
    return head->is_flow()       ? "flow"
           : head->was_suspended ? format::kSuspended
                                 : format::NameOf(head->verdict);
  }

  double lasted_us = 0;
  // The culprit. If that has no record, the first of the late events.
  std::optional<KeptEvent> head;
  bool head_is_culprit = false;
  std::uint64_t victims = 0;  // With or without a record of their own.
  double max_delay_us = 0;

  std::uint64_t flows = 0;  // That it made slow, with or without a record.
  double max_flow_us = 0;
  std::string worst_flow_id;  // Of those with a record.
  double worst_flow_us = 0;
  std::optional<Fate> fate;

  std::uint64_t waiters = 0;  // Other events that waited for the same lock's holder.
  // For a pause.
  std::uint64_t paused_events = 0;
  std::set<std::string> paused_runs;
};

// Makes one incident of each holder of a lock and those who waited for it then. The order stays.
void JoinWaiters(std::vector<Incident>& incidents);

class Incidents {
 public:
  explicit Incidents(std::size_t limit) : limit_(limit) {}

  void Add(const Logged<format::SlowRecord>& event);
  void Add(const format::VictimsRecord& victims);
  void Add(const Logged<format::SlowFlowRecord>& flow);
  void Add(const format::FlowLossRecord& loss);
  void Merge(const Incidents& other);

  // Each has a head. There may be more than the limit.
  std::vector<Incident> WorstFirst() const;

  bool has_every_pause() const { return paused_.size() < kKeptForJoining + limit_; }

 private:
  // Which of these belong together is known only at the end.
  static constexpr std::size_t kKeptForJoining = 1000;

  std::size_t limit_;
  // By rank: the duration negated, then the identity of the culprit or of the first late event.
  using Key = std::tuple<double, std::string, std::int64_t, std::uint64_t>;
  Table<Key, Incident> worst_;
  Table<Key, Incident> paused_;
  Table<Key, Incident> waiting_;  // For a lock.
  // A count of victims may have lost its records to a filter or the rate limit. Apart, it cannot
  // take the place of an incident that has something to show.
  Table<Key, Incident> counted_;
  // Flows that are late behind one event, or that go with one flow.
  Table<Key, Incident> of_flows_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_INCIDENTS_H_
