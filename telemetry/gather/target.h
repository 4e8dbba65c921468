// How the observer reaches a process that it watches. This class is for the observer's own process;
// `dwell run` overrides it for another. Safe from any thread.

#ifndef DWELL_TELEMETRY_GATHER_TARGET_H_
#define DWELL_TELEMETRY_GATHER_TARGET_H_

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "dwell/environment.h"
#include "telemetry/gather/modules.h"

namespace dwell::internal {

class Target {
 public:
  static constexpr int kSelf = 0;

  explicit Target(Os& os, int pid = kSelf) : os_(os), pid_(pid) {}
  virtual ~Target() = default;

  int pid() const { return pid_; }

  // A file in the process's folder of /proc.
  std::optional<std::string> ReadProcFile(const std::string& name) const {
    return os_.ReadFile("/proc/" + (pid_ == kSelf ? "self" : std::to_string(pid_)) + "/" + name);
  }

  // False if the thread has ended without closing its events, as only another process's can.
  virtual bool HasThread(int /*tid*/) const { return true; }

  // Whether any of the process's descriptors has something to read; empty if that cannot be seen.
  // `tid` is the thread that would read it.
  virtual std::optional<bool> IsAnyReadable(std::span<const int> /*descriptors*/,
                                            bool /*are_epoll*/, int /*tid*/) const {
    return std::nullopt;
  }

  virtual std::shared_ptr<const ModuleMap> Modules() {
    return std::make_shared<ModuleMap>(ModuleMap::OfThisProcess());
  }

  // The name of the function at `offset` in the module's file; empty if it is unknown.
  virtual std::string FunctionAt(const ModuleMap::Module& /*module*/, std::uint64_t /*offset*/) {
    return "";
  }

 private:
  Os& os_;
  const int pid_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_TARGET_H_
