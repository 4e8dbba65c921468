// The one step that a finding ends with.

#ifndef DWELL_REVIEW_RENDER_NEXT_STEP_H_
#define DWELL_REVIEW_RENDER_NEXT_STEP_H_

#include <string>

#include "review/analyse/overview.h"

namespace dwell::review {

// "Next: ...", as a sentence.
std::string NextStep(const Overview::CauseKey& key, const Cause& cause);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_NEXT_STEP_H_
