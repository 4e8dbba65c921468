// Slow flows, each with the rows of its waterfall.

#ifndef DWELL_REVIEW_RENDER_PAGE_FLOW_DATA_H_
#define DWELL_REVIEW_RENDER_PAGE_FLOW_DATA_H_

#include "review/analyse/slowest_flows.h"
#include "review/render/page/page_writer.h"

namespace dwell::review {

// Writes `flows`: the slowest, and those that are incidents by themselves.
void WriteSlowFlows(const Report& report, const SlowestFlows& slowest, PageWriter& page);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_PAGE_FLOW_DATA_H_
