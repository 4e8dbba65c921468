// How processes ended, and the last moments of those that died.

#ifndef DWELL_REVIEW_RENDER_PAGE_PROCESS_DATA_H_
#define DWELL_REVIEW_RENDER_PAGE_PROCESS_DATA_H_

#include "review/render/page/lane_data.h"
#include "review/render/page/page_writer.h"

namespace dwell::review {

// Writes `processes` and `deaths`.
void WriteProcesses(const Processes& processes, LaneWriter& lanes, PageWriter& page);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_PAGE_PROCESS_DATA_H_
