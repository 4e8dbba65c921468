#ifndef DWELL_REVIEW_RENDER_DIFF_TEXT_H_
#define DWELL_REVIEW_RENDER_DIFF_TEXT_H_

#include <ostream>

#include "review/analyse/flows.h"
#include "review/analyse/latencies.h"
#include "review/analyse/resources.h"

namespace dwell::review {

// Two runs side by side, and the bucket that explains each change in the mean cost.
void RenderDiff(const Latencies (&events)[2], const Flows (&flows)[2], const Resources& resources,
                std::ostream& out);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_DIFF_TEXT_H_
