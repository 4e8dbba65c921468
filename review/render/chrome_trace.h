#ifndef DWELL_REVIEW_RENDER_CHROME_TRACE_H_
#define DWELL_REVIEW_RENDER_CHROME_TRACE_H_

#include <cstdint>
#include <optional>
#include <ostream>

#include "review/analyse/overview.h"
#include "review/analyse/resources.h"
#include "review/analyse/tracks.h"

namespace dwell::review {

// Chrome trace JSON, as Perfetto reads it: a process for each run, and a track for each thread.
// With a `resource`, only that one's events, on the same time axis as any other's.
void RenderChromeTrace(const Tracks& tracks, const Overview& overview, const Resources& resources,
                       std::optional<std::int64_t> resource, std::ostream& out);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_CHROME_TRACE_H_
