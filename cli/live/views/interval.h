// What happened between two replies. Lifetime histograms only grow, so their difference is the
// interval's own histogram, and watching resets nothing in the daemon.

#ifndef DWELL_CLI_LIVE_VIEWS_INTERVAL_H_
#define DWELL_CLI_LIVE_VIEWS_INTERVAL_H_

#include <vector>

#include "telemetry/format/replies.h"

namespace dwell::live {

struct Interval {
  double length_us = 0;
  // One for each series of the later reply, in its order, without spans or bins. Its names are
  // views into that reply. A maximum, like a percentile, is the middle of a bin.
  std::vector<format::LiveSeries> events;
  std::vector<format::LiveFlow> flows;
  // The most time first. A key that the earlier reply did not list is left out.
  std::vector<format::KeyFigures> keys;
};

// Both need their bins. If `before` is of another run, the interval is the whole life of `after`.
Interval IntervalBetween(const format::StatsReply& before, const format::StatsReply& after);

}  // namespace dwell::live

#endif  // DWELL_CLI_LIVE_VIEWS_INTERVAL_H_
