#ifndef DWELL_REVIEW_RENDER_EVENT_TEXT_H_
#define DWELL_REVIEW_RENDER_EVENT_TEXT_H_

#include <ostream>

#include "review/analyse/resources.h"
#include "review/read/records.h"
#include "review/symbols/symbolizer.h"

namespace dwell::review {

// One event in full, beside its typical figures. `record` was read with its detail.
void RenderEvent(const Record& record, const Resources& resources, Symbolizer& symbolizer,
                 std::ostream& out);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_EVENT_TEXT_H_
