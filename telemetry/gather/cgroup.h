// How long the kernel has held a watched process's cgroup, or one above it, back for its CPU quota.
//
// It reads cpu.stat of cgroup v1 or v2. For a quota above the process's cgroup namespace it reads
// cpu.stat.local, which Linux has from 6.6. A quota can be set and a process moved at any time, so
// it looks for the files again every few seconds, and after a stall.

#ifndef DWELL_TELEMETRY_GATHER_CGROUP_H_
#define DWELL_TELEMETRY_GATHER_CGROUP_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "telemetry/clock/tick_clock.h"
#include "telemetry/observe/hold_log.h"
#include "telemetry/os/mutex.h"
#include "telemetry/state/processes.h"

namespace dwell::internal {

class ThrottleMeter {
 public:
  static constexpr std::chrono::seconds kFindAgainAfter{5};

  struct Throttling {
    std::optional<Tick> ticks;  // Empty if it is unknown.
    bool may_have_hidden_quota = false;
  };

  ThrottleMeter(Os& os, const Processes& processes, TickRate rate)
      : os_(os), processes_(processes), rate_(rate) {}

  // For one thread. Notes the growth since the last call, and returns whether any quota is known to
  // be set. Files that have shown none are read only now and then, or `after_stall`.
  bool Read(bool after_stall);

  // For any thread.
  Throttling Within(std::size_t process, Tick from, Tick to) const;

 private:
  struct File {
    bool has_quota = false;
    std::int64_t throttled_ns = 0;  // Summed over CPUs.
    Tick read_at = kNoTick;
    HoldLog holds;
  };
  struct Group {
    std::vector<std::string> files;
    bool may_have_hidden_quota = false;
  };

  Group FindGroup(const std::string& cgroups) const;
  void FindFiles(const std::vector<std::shared_ptr<WatchedProcess>>& processes);
  void ReadFile(const std::string& path);

  Os& os_;
  const Processes& processes_;
  const TickRate rate_;
  std::string mounts_;
  Tick mounts_read_at_ = kNoTick;
  Tick found_at_ = kNoTick;
  Tick may_find_at_ = kNoTick;
  std::vector<std::uint64_t> found_for_;  // The processes, by run id.

  // It is never held while a file is read.
  mutable Mutex mutex_;
  std::map<std::string, File> files_ DWELL_GUARDED_BY(mutex_);
  std::map<std::size_t, Group> groups_ DWELL_GUARDED_BY(mutex_);  // By process.
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_CGROUP_H_
