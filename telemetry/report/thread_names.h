#ifndef DWELL_TELEMETRY_REPORT_THREAD_NAMES_H_
#define DWELL_TELEMETRY_REPORT_THREAD_NAMES_H_

#include <fmt/core.h>

#include <string>

#include "telemetry/state/processes.h"

namespace dwell::internal {

// What the host calls one of its threads. Empty if it is unknown, or is only the program's name.
// `known` is what the thread itself has said, if anything.
inline std::string NameOfThread(const WatchedProcess& process, int tid,
                                std::string_view known = "") {
  std::string name(known);
  if (name.empty())
    name = process.target().ReadProcFile(fmt::format("task/{}/comm", tid)).value_or("");
  if (name.ends_with('\n')) name.pop_back();
  return process.identity().program.starts_with(name) ? "" : name;
}

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_THREAD_NAMES_H_
