// Spans, flows and the parts of flows, by host and by time.

#ifndef DWELL_REVIEW_ANALYSE_PART_SLICES_H_
#define DWELL_REVIEW_ANALYSE_PART_SLICES_H_

#include "review/analyse/time_slices.h"

namespace dwell::review {

struct PartSlices {
  void Add(const format::SummaryRecord& summary);
  void Add(const format::FlowSummaryRecord& summary);
  void Merge(const PartSlices& other) { slices.Merge(other.slices); }

  TimeSlices slices{2000};
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_PART_SLICES_H_
