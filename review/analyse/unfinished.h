// The events that were reported stuck and had not ended when the log did.

#ifndef DWELL_REVIEW_ANALYSE_UNFINISHED_H_
#define DWELL_REVIEW_ANALYSE_UNFINISHED_H_

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "review/analyse/incidents.h"

namespace dwell::review {

// A thread that never came back is stuck in its last event, so the last of each thread is all it
// keeps.
class Unfinished {
 public:
  void Add(const format::ProfileRecord& event);
  void Add(const Logged<format::StuckRecord>& event);
  void Merge(const Unfinished& other);

  // The latest record of each, whose `cost_us` is its age.
  std::vector<KeptEvent> OldestFirst() const;

 private:
  struct Thread {
    Thread& operator+=(const Thread& other);

    std::optional<KeptEvent> stuck;
    std::uint64_t last_ended_seq = 0;
  };

  Table<std::tuple<std::string, std::int64_t>, Thread> threads_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_UNFINISHED_H_
