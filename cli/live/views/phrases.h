// The wording that `dwell stats` and `dwell top` share. None of it has been made printable yet.

#ifndef DWELL_CLI_LIVE_VIEWS_PHRASES_H_
#define DWELL_CLI_LIVE_VIEWS_PHRASES_H_

#include <map>
#include <string>
#include <string_view>

#include "telemetry/format/replies.h"

namespace dwell::live {

// "4 s", "2 min 5 s", "3 h 20 min", "12 d 4 h".
std::string AgeText(double us);

// "mqd, pid 811 on mq1, up 2 min 5 s".
std::string DaemonText(const format::StatsReply& stats);

// The modes of the resources that are not in the daemon's own, by resource.
std::map<int, std::string_view> OtherModes(const format::StatsReply& stats);

// "mode watch, resource 1 profile (28 s left), threshold 20.0 ms".
std::string ModeText(const format::StatsReply& stats);

// "send 61%  copy 12%": the buckets' shares of the cost, largest first.
std::string BucketSharesText(const format::LiveSeries& series);

// "queued for route 61%  in write 12%": the same for the parts of a flow.
std::string PartSharesText(const format::FlowFigures& flow);

// With its name, if any series of the reply has that. Empty if the daemon has only a nameless 0.
std::string ResourceIn(const format::StatsReply& stats, std::int64_t resource);

// What its latest stuck record said, or else its open bucket.
std::string WaitText(const format::InFlight& event);

// "blocked 3, cpu 1", or nothing.
std::string VerdictCountsText(const format::StatsReply& stats);

// "slow_dropped 3, too_deep 1", or nothing.
std::string LossesText(const format::StatsReply& stats);

}  // namespace dwell::live

#endif  // DWELL_CLI_LIVE_VIEWS_PHRASES_H_
