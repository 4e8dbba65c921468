// The tables of `dwell stats`.

#ifndef DWELL_CLI_LIVE_VIEWS_STATS_TEXT_H_
#define DWELL_CLI_LIVE_VIEWS_STATS_TEXT_H_

#include <ostream>

#include "telemetry/format/replies.h"

namespace dwell::live {

void RenderStats(const format::StatsReply& stats, std::ostream& out, bool all_keys = false);

}  // namespace dwell::live

#endif  // DWELL_CLI_LIVE_VIEWS_STATS_TEXT_H_
