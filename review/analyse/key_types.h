// The statistics of every type of key in the logs, where `--by` gives those of one.

#ifndef DWELL_REVIEW_ANALYSE_KEY_TYPES_H_
#define DWELL_REVIEW_ANALYSE_KEY_TYPES_H_

#include "review/analyse/groups.h"
#include "review/analyse/time_slices.h"

namespace dwell::review {

class KeyTypes {
 public:
  void Add(const format::KeySummaryRecord& summary);
  void Merge(const KeyTypes& other);

  const ByName<Groups>& types() const { return types_; }
  const TimeSlices& slices() const { return slices_; }

 private:
  Groups& GroupsOf(std::string_view type);

  ByName<Groups> types_;
  TimeSlices slices_{2000};
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_KEY_TYPES_H_
