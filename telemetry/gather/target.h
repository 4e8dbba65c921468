// How the observer reaches a process that it watches. This class is for the observer's own process;
// `dwell run` overrides it for another. Safe from any thread.

#ifndef DWELL_TELEMETRY_GATHER_TARGET_H_
#define DWELL_TELEMETRY_GATHER_TARGET_H_

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "dwell/environment.h"
#include "telemetry/gather/modules.h"
#include "telemetry/gather/tcp_table.h"
#include "telemetry/os/mutex.h"
#include "telemetry/symbols/perf_map.h"

namespace dwell::internal {

class Target {
 public:
  static constexpr int kSelf = 0;

  Target(Os& os, MemoryBudget& budget, int pid = kSelf) : os_(os), budget_(budget), pid_(pid) {}
  virtual ~Target() = default;

  int pid() const { return pid_; }

  // These three are for the process's folder of /proc.
  std::optional<std::string> ReadProcFile(const std::string& name) const {
    return os_.ReadFile(ProcPath(name));
  }
  std::optional<std::string> ReadProcLink(const std::string& name) const {
    return os_.ReadLink(ProcPath(name));
  }
  std::vector<int> Threads() const { return os_.ListNumbers(ProcPath("task")); }

  // False if the thread has ended without closing its events, as only another process's can.
  virtual bool HasThread(int /*tid*/) const { return true; }

  // Whether any of the process's descriptors has something to read; empty if that cannot be seen.
  // `tid` is the thread that would read it.
  virtual std::optional<bool> IsAnyReadable(std::span<const int> /*descriptors*/,
                                            bool /*are_epoll*/, int /*tid*/) const {
    return std::nullopt;
  }

  // The other end of a socket; empty if that is unknown.
  virtual std::optional<Peer> PeerOf(int fd) const;

  // These two never wait for the process. They give what the two after them last read.
  std::shared_ptr<const ModuleMap> Modules() const;
  std::string NameOfCompiledCode(std::uint64_t address) const;

  // These are for the inspector alone, and can wait for the process's memory-map lock.
  void RefreshModules();
  void RefreshCompiledCode();

 protected:
  MemoryBudget& budget() const { return budget_; }
  void SetModules(ModuleMap modules);

 private:
  std::string ProcPath(const std::string& name) const {
    return "/proc/" + (pid_ == kSelf ? "self" : std::to_string(pid_)) + "/" + name;
  }
  virtual std::optional<ModuleMap> ReadModules() {
    return ModuleMap::OfThisProcess(*Modules(), budget_);
  }

  Os& os_;
  MemoryBudget& budget_;
  const int pid_;
  std::chrono::steady_clock::time_point modules_read_at_;

  mutable Mutex mutex_;
  std::shared_ptr<const ModuleMap> modules_ DWELL_GUARDED_BY(mutex_) =
      std::make_shared<ModuleMap>(std::vector<ModuleMap::Module>());
  symbols::PerfMap compiled_code_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_TARGET_H_
