// The events that were reported stuck and never ended, and what became of their processes.

#ifndef DWELL_REVIEW_ANALYSE_UNFINISHED_H_
#define DWELL_REVIEW_ANALYSE_UNFINISHED_H_

#include <set>
#include <vector>

#include "review/analyse/filter.h"
#include "review/analyse/incidents.h"
#include "review/analyse/processes.h"

namespace dwell::review {

// A thread that never came back is stuck in its last event, so the last of each thread is all it
// keeps.
class Unfinished {
 public:
  // Such an event has no verdict, so a filter on verdicts never hides it.
  explicit Unfinished(Filter filter) : filter_(std::move(filter)) { filter_.verdicts.clear(); }

  void Note(const format::ProfileRecord& event);
  void Note(const Logged<format::StuckRecord>& event);
  void Note(const format::StuckEndRecord& end);
  void Note(const format::ExitRecord& exit);
  void Merge(const Unfinished& other);

  // Each has a `fate`. Its head is its latest record, whose `cost_us` is its age.
  std::vector<Incident> OldestFirst() const;

 private:
  struct Thread {
    Thread& operator+=(const Thread& other);
    void NoteEnd(std::pair<double, std::uint64_t> end);

    std::optional<KeptEvent> stuck;
    std::optional<KeptEvent> stuck_while_alive;  // A later one that was recovered has no stack.
    bool is_first_of_process = false;
    // An outermost event ends after all that began before it. Of other ends it keeps the latest
    // few, each as its time and its event's number.
    std::uint64_t last_outermost_seq = 0;
    std::set<std::pair<double, std::uint64_t>> ends;
    std::map<std::uint64_t, double> ages_at_stop_us;
  };

  Filter filter_;
  Table<std::tuple<std::string, std::int64_t>, Thread> threads_;
  Processes processes_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_UNFINISHED_H_
