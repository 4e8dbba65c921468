// Brings a record that was just read into the one form that analysers rely on, whatever tools its
// line has been through.

#ifndef DWELL_REVIEW_READ_NORMALIZE_H_
#define DWELL_REVIEW_READ_NORMALIZE_H_

#include "review/read/records.h"

namespace dwell::review {

// Sorts buckets and tags by name, and with detail the other lists that are shown in order. Names
// the worst bucket if the record doesn't.
void Normalize(format::ProfileRecord& event, bool with_detail);
// These two also drop stacks that have no sample or no frame.
void Normalize(format::SlowRecord& event, bool with_detail);
void Normalize(format::StuckRecord& event, bool with_detail);
// The wall clock can step, but an interval never starts after its summary.
void Normalize(format::SummaryRecord& summary, bool with_detail);
inline void Normalize(format::Origin& /*any_other*/, bool /*with_detail*/) {}

}  // namespace dwell::review

#endif  // DWELL_REVIEW_READ_NORMALIZE_H_
