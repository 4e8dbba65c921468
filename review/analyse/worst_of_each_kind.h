// The worst slow record of each host, event type and verdict, in each step of time.
//
// The worst incidents of a long log may all be from one storm. With these beside them, any host,
// verdict or hour has something to show. The step doubles as in time_slices.h.

#ifndef DWELL_REVIEW_ANALYSE_WORST_OF_EACH_KIND_H_
#define DWELL_REVIEW_ANALYSE_WORST_OF_EACH_KIND_H_

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "review/analyse/incidents.h"

namespace dwell::review {

class WorstOfEachKind {
 public:
  void Add(const Logged<format::SlowRecord>& event);
  void Merge(const WorstOfEachKind& other);

  // They know nothing of the events that they made late.
  std::vector<Incident> WorstFirst() const;

 private:
  // The step comes first, since it tells most keys apart.
  using Kind = std::tuple<std::int64_t, format::Verdict, std::string, std::string>;

  void Offer(Incident incident);
  void Coarsen(int shift);
  void Fit();

  int shift_ = 20;  // A step is 2^shift_ us.
  Table<Kind, Incident> worst_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_WORST_OF_EACH_KIND_H_
