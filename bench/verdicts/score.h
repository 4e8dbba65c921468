// Marks a log against the stalls that were injected.

#ifndef DWELL_BENCH_VERDICTS_SCORE_H_
#define DWELL_BENCH_VERDICTS_SCORE_H_

#include <istream>
#include <span>

#include "scheduler_sim/faults/journal.h"

namespace dwell::bench {

struct Marking {
  double target_share = 0;  // Of the stalls, that must be right.
  bool of_loop = false;     // The events are then turns, and the buckets are kinds of call.
  bool has_quota = false;   // Each stall is then one of throttling.
};

// Prints the confusion matrix, the first misses and the check of the sums. True if the targets were
// met.
bool PrintScore(std::span<const sim::Injection> injections, std::istream& log,
                const Marking& marking);

}  // namespace dwell::bench

#endif  // DWELL_BENCH_VERDICTS_SCORE_H_
