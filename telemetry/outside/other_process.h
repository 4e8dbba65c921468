// A watched process, as the observer of `dwell run` reaches it. Safe from any thread.

#ifndef DWELL_TELEMETRY_OUTSIDE_OTHER_PROCESS_H_
#define DWELL_TELEMETRY_OUTSIDE_OTHER_PROCESS_H_

#include <chrono>
#include <map>

#include "telemetry/gather/target.h"
#include "telemetry/outside/code_file.h"
#include "telemetry/outside/shared_segment.h"

namespace dwell::outside {

class OtherProcess final : public internal::Target {
 public:
  enum class State : std::uint8_t { kRunning, kReplaced, kZombie, kGone };

  // `pid` comes from the segment, and so may be a lie. If it names no process of the service, the
  // result is one that is gone, and of which nothing can be read.
  static std::unique_ptr<OtherProcess> Find(Os& os, int pid, const SharedSegment& shared,
                                            Launch launch, CodeFiles& files);

  OtherProcess(Os& os, int pid, std::uint64_t started_at, MemoryMap map, CodeFiles& files)
      : Target(os, pid), started_at_(started_at), map_(std::move(map)), files_(files) {}

  // IsAnyReadable needs this. Call it before other threads have the object.
  void OpenPidfd();

  // kReplaced is for a process that has run another program.
  State Look() const;
  // Then its records have no system calls and no names of functions.
  bool is_closed_to_us() const { return map_.was_refused(); }
  internal::DescriptorKind KindOf(int fd) const;

  bool HasThread(int tid) const override;
  std::optional<bool> IsAnyReadable(std::span<const int> descriptors, bool are_epoll,
                                    int tid) const override;
  // Once the process has ended, it gives the last that it read.
  std::shared_ptr<const internal::ModuleMap> Modules() override;
  std::string FunctionAt(const internal::ModuleMap::Module& module, std::uint64_t offset) override;

 private:
  void TakeModulesFrom(const std::vector<Mapping>& mappings) DWELL_REQUIRES(mutex_);

  bool HasBlockedSignalPending(int tid) const;

  const std::uint64_t started_at_;
  internal::Descriptor pidfd_;
  const MemoryMap map_;
  CodeFiles& files_;

  internal::Mutex mutex_;
  std::chrono::steady_clock::time_point read_at_ DWELL_GUARDED_BY(mutex_);
  std::shared_ptr<const internal::ModuleMap> modules_ DWELL_GUARDED_BY(mutex_);
  std::map<std::string, std::shared_ptr<const CodeFile>> files_by_path_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_OTHER_PROCESS_H_
