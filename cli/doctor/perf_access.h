// Whether this process may use perf_event_open. A log cannot tell, since its software counters come
// from the kernel's own accounting and work without perf.

#ifndef DWELL_CLI_DOCTOR_PERF_ACCESS_H_
#define DWELL_CLI_DOCTOR_PERF_ACCESS_H_

#include <string>

namespace dwell::doctor {

struct PerfAccess {
  std::string missing;  // Empty if perf works; otherwise as in the log's `pmu_missing`.
  std::string why;
  bool user_only = false;  // Time in the kernel is left out.
};

// Opens one software event. It survives a system-call filter that kills for that. It forks, so call
// it while the process has one thread.
PerfAccess ProbePerf();

}  // namespace dwell::doctor

#endif  // DWELL_CLI_DOCTOR_PERF_ACCESS_H_
