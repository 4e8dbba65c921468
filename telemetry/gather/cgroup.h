// How long the kernel has held a watched process's cgroup, or one above it, back for its CPU quota.

#ifndef DWELL_TELEMETRY_GATHER_CGROUP_H_
#define DWELL_TELEMETRY_GATHER_CGROUP_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dwell/environment.h"
#include "telemetry/clock/tick_clock.h"
#include "telemetry/observe/hold_log.h"
#include "telemetry/os/mutex.h"
#include "telemetry/state/processes.h"

namespace dwell::internal {

// It reads cpu.stat of cgroup v1 or v2, and finds the files again every few seconds, since a quota
// can be set and a process moved at any time.
class ThrottleMeter {
 public:
  static constexpr std::chrono::seconds kFindAgainAfter{5};

  ThrottleMeter(Os& os, const Processes& processes, TickRate rate)
      : os_(os), processes_(processes), rate_(rate) {}

  // For one thread. Notes the growth since the last call, and returns whether any quota is set.
  bool Read(Tick now);

  // For any thread. Empty if none of the process's files can be read.
  std::optional<Tick> ThrottledTicks(std::size_t process, Tick from, Tick to) const;

 private:
  struct Quota {
    std::int64_t throttled_ns = 0;  // Summed over CPUs.
    HoldLog holds;
  };

  void FindFiles(const std::vector<std::shared_ptr<WatchedProcess>>& processes);

  Os& os_;
  const Processes& processes_;
  const TickRate rate_;
  Tick found_at_ = kNoTick;
  Tick read_at_ = kNoTick;
  std::vector<std::uint64_t> found_for_;  // The processes, by run id.

  // It is never held while a file is read.
  mutable Mutex mutex_;
  std::map<std::string, Quota> quotas_ DWELL_GUARDED_BY(mutex_);  // By file.
  std::map<std::size_t, std::vector<std::string>> files_of_process_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_CGROUP_H_
