// A watched process, as the observer of `dwell run` reaches it. Safe from any thread.

#ifndef DWELL_TELEMETRY_OUTSIDE_OTHER_PROCESS_H_
#define DWELL_TELEMETRY_OUTSIDE_OTHER_PROCESS_H_

#include <chrono>
#include <map>

#include "telemetry/gather/target.h"
#include "telemetry/outside/mapped_file.h"
#include "telemetry/outside/shared_segment.h"

namespace dwell::outside {

class OtherProcess final : public internal::Target {
 public:
  enum class State : std::uint8_t { kRunning, kReplaced, kZombie, kGone };

  // `pid` comes from the segment, and so may be a lie. If it names no process of the service, the
  // result is one that is gone, and of which nothing can be read.
  static std::unique_ptr<OtherProcess> Find(Os& os, int pid, const SharedSegment& shared,
                                            Launch launch, MappedFiles& files,
                                            internal::MemoryBudget& budget,
                                            const std::string& program);

  OtherProcess(Os& os, int pid, std::uint64_t started_at, MemoryMap map, MappedFiles& files,
               internal::MemoryBudget& budget, std::string program)
      : Target(os, budget, pid),
        started_at_(started_at),
        map_(std::move(map)),
        files_(files),
        program_(std::move(program)) {}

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
  std::optional<internal::Peer> PeerOf(int fd) const override;

 private:
  // Once the process has ended, the last that were read stay.
  std::optional<internal::ModuleMap> ReadModules() override;
  internal::ModuleMap ModulesIn(const std::vector<Mapping>& mappings);
  // Empty if the kernel refuses, and then errno says why.
  internal::Descriptor CopyOf(int fd) const;

  bool HasBlockedSignalPending(int tid) const;

  const std::uint64_t started_at_;
  internal::Descriptor pidfd_;
  const MemoryMap map_;
  MappedFiles& files_;
  const std::string program_;
  std::shared_ptr<internal::CodeFile> vdso_;
};

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_OTHER_PROCESS_H_
