// Flows and keys, as text and as JSON.

#ifndef DWELL_REVIEW_RENDER_FLOW_TEXT_H_
#define DWELL_REVIEW_RENDER_FLOW_TEXT_H_

#include <nlohmann/json_fwd.hpp>
#include <ostream>

#include "review/analyse/flow_links.h"
#include "review/analyse/flows.h"
#include "review/analyse/groups.h"

namespace dwell::review {

// One flow in full, with its stages in order.
void RenderFlow(const format::SlowFlowRecord& flow, const FlowLinks& links, std::ostream& out);

// These print nothing if they have nothing.
void PrintFlows(const Flows& flows, std::ostream& out);
void PrintGroups(const Groups& groups, std::size_t top, std::ostream& out);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_FLOW_TEXT_H_
