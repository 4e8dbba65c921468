// Marks a log against the journal of culprits.cc.

#ifndef DWELL_BENCH_VERDICTS_CULPRIT_SCORE_H_
#define DWELL_BENCH_VERDICTS_CULPRIT_SCORE_H_

#include <string>

namespace dwell::bench {

// True if `target_share` of the stalls were named rightly, and no more than 1% wrongly.
bool PrintCulpritScore(const std::string& journal_path, const std::string& log_path,
                       double target_share);

}  // namespace dwell::bench

#endif  // DWELL_BENCH_VERDICTS_CULPRIT_SCORE_H_
