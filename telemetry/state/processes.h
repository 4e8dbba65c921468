// The processes that a run watches: the host itself, or under `dwell run` each one of the service.
// Safe from any thread.

#ifndef DWELL_TELEMETRY_STATE_PROCESSES_H_
#define DWELL_TELEMETRY_STATE_PROCESSES_H_

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "dwell/environment.h"
#include "telemetry/format/run_records.h"
#include "telemetry/gather/target.h"
#include "telemetry/os/mutex.h"
#include "telemetry/segment/segment.h"

namespace dwell::internal {

using HealthCounters = std::array<std::atomic<std::uint64_t>, format::kHealthNames.size()>;

class WatchedProcess {
 public:
  WatchedProcess(std::size_t index, ProcessIdentity identity, std::unique_ptr<Target> target,
                 HealthCounters& totals);

  // Its place in the segment's table of processes.
  std::size_t index() const { return index_; }
  const ProcessIdentity& identity() const { return identity_; }
  format::RunIdentity run_identity() const { return {identity_.host, run_text_, identity_.pid}; }
  Target& target() const { return *target_; }
  Tick added_at() const { return added_at_; }

  // For what the observer writes or loses. The process counts its own losses in the segment.
  void Count(format::HealthCounter counter, std::uint64_t amount = 1) noexcept;

  // Once the log has this process's header, each new log file starts with it too.
  std::atomic<bool> has_header{false};
  // Set before the events that it had open are cleared.
  std::atomic<bool> has_ended{false};

 private:
  friend class Processes;

  const std::size_t index_;
  const ProcessIdentity identity_;
  const std::string run_text_;
  const std::unique_ptr<Target> target_;
  const Tick added_at_ = Now();
  HealthCounters counts_{};
  HealthCounters& totals_;
};

class Processes {
 public:
  explicit Processes(Segment segment) : segment_(segment) {}

  std::shared_ptr<WatchedProcess> Add(std::size_t index, ProcessIdentity identity,
                                      std::unique_ptr<Target> target);
  // What the process has counted stays in the total.
  void Remove(const WatchedProcess& process);

  // Null if there is none at this index, which may be any number.
  std::shared_ptr<WatchedProcess> Find(std::size_t index) const;
  // Oldest first.
  std::vector<std::shared_ptr<WatchedProcess>> All() const;

  // For the scanner, which takes no lock: Target::pid, or kNone.
  static constexpr int kNone = -1;
  int PidOf(std::size_t index) const noexcept {
    return index < kMaxProcesses ? pids_plus_one_[index].load() - 1 : kNone;
  }

  // Whether a process has taken the slot in the segment, and is yet to be added here.
  bool IsAwaited(std::size_t index) const noexcept {
    return index < kMaxProcesses && PidOf(index) == kNone &&
           segment_.header().processes[index].pid.load() != 0;
  }

  // For a loss that is no one process's.
  void CountForOldest(format::HealthCounter counter, std::uint64_t amount = 1) noexcept;
  format::HealthCounts HealthOf(const WatchedProcess& process) const;
  format::HealthCounts TotalHealth() const;

 private:
  void AddOwnCounts(std::size_t index, format::HealthCounts& health) const;

  const Segment segment_;
  HealthCounters totals_{};
  std::array<std::atomic<int>, kMaxProcesses> pids_plus_one_{};
  mutable Mutex mutex_;
  std::vector<std::shared_ptr<WatchedProcess>> processes_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_STATE_PROCESSES_H_
