// The incidents, each with what it opens into.

#ifndef DWELL_REVIEW_RENDER_PAGE_INCIDENT_DATA_H_
#define DWELL_REVIEW_RENDER_PAGE_INCIDENT_DATA_H_

#include <vector>

#include "review/render/page/lane_data.h"
#include "review/render/page/page_writer.h"
#include "review/symbols/symbolizer.h"

namespace dwell::review {

// Writes `incidents`.
void WriteIncidents(const std::vector<Incident>& incidents, Symbolizer& symbolizer,
                    LaneWriter& lanes, PageWriter& page);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_PAGE_INCIDENT_DATA_H_
