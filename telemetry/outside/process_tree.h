// Every process of the service, measured or not. It finds those that the shim is not in.
//
// The shim tells of itself and of the children that it sees. The kernel's lists of children give
// the rest, such as those of a program that has no shim. For one thread.

#ifndef DWELL_TELEMETRY_OUTSIDE_PROCESS_TREE_H_
#define DWELL_TELEMETRY_OUTSIDE_PROCESS_TREE_H_

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "telemetry/outside/mapped_file.h"
#include "telemetry/outside/proc_files.h"
#include "telemetry/outside/shared_segment.h"

namespace dwell::outside {

class ProcessTree {
 public:
  struct Hooks {
    std::function<bool(int pid)> is_member;
    std::function<void(int pid, const std::string& program, const std::string& why)> on_unmeasured;
  };

  ProcessTree(const SharedSegment& shared, Launch launch, Hooks hooks)
      : shared_(shared), launch_(launch), hooks_(std::move(hooks)) {}

  void Add(int pid);
  // Examines the processes that are due.
  void Round();
  // Forgets all that have ended, and says whether any is left.
  bool IsAnyAlive();

 private:
  using Clock = std::chrono::steady_clock;

  struct Process {
    Clock::time_point due;
    std::optional<std::uint64_t> started_at;
    std::optional<MemoryMap> map;  // Of the program that was last found to have the segment.
    std::string suspect;           // The program that was last found without it.
    std::string reported;
    int examinations = 0;  // Since its map was read.
  };

  // Empty if it has ended, or never was of the service.
  std::optional<ProcessStat> StatOf(int pid, Process& process) const;
  void Examine(int pid, const ProcessStat& stat, Process& process, Clock::time_point now);

  MappedFiles mapped_files_;
  const SharedSegment& shared_;
  const Launch launch_;
  const Hooks hooks_;
  std::map<int, Process> processes_;
};

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_PROCESS_TREE_H_
