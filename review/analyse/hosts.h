// The figures of all the events of each host, from summaries.

#ifndef DWELL_REVIEW_ANALYSE_HOSTS_H_
#define DWELL_REVIEW_ANALYSE_HOSTS_H_

#include <cstdint>

#include "review/analyse/sums.h"

namespace dwell::review {

struct HostFigures {
  HostFigures& operator+=(const HostFigures& other) {
    slow += other.slow;
    delay += other.delay;
    cost += other.cost;
    return *this;
  }

  std::uint64_t slow = 0;
  Histogram delay;
  Histogram cost;
};

struct Hosts {
  void Add(const format::SummaryRecord& summary) {
    HostFigures& host = figures.At(summary.host);
    host.slow += summary.interval.slow;
    host.delay += summary.interval.delay;
    host.cost += summary.interval.cost;
  }
  void Merge(const Hosts& other) { figures += other.figures; }

  ByName<HostFigures> figures;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_HOSTS_H_
