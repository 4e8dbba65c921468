// What each thread ran around an incident.

#ifndef DWELL_REVIEW_RENDER_PAGE_LANE_DATA_H_
#define DWELL_REVIEW_RENDER_PAGE_LANE_DATA_H_

#include "review/render/page/page_writer.h"

namespace dwell::review {

// Writes `lanes`.
void WriteLanes(const format::SlowRecord& event, PageWriter& page);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_PAGE_LANE_DATA_H_
