// Words for the processes under `dwell run`, shared by the report, the page and the timeline.

#ifndef DWELL_REVIEW_RENDER_PROCESS_ROWS_H_
#define DWELL_REVIEW_RENDER_PROCESS_ROWS_H_

#include <cstddef>
#include <string>
#include <vector>

#include "review/analyse/processes.h"

namespace dwell::review {

// "broker (pid 812) on mq1".
std::string ProcessName(const ProcessNote& process);

// "was killed by signal 11, 40.0 ms into a piece of work (#12) in read on thread 815".
std::string EndingText(const ProcessExit& exit);

struct ProcessRow {
  const ProcessNote* process;
  std::string outcome;
  std::string why;  // Empty where it would only repeat the outcome.
};

// Failures, then the unmeasured, then the rest; each by time.
std::vector<ProcessRow> ProcessRows(const Processes& processes, std::size_t limit);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_PROCESS_ROWS_H_
