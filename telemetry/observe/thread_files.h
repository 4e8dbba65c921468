// Reads another thread's usage from its clocks and from /proc. It needs no privilege and never
// allocates, and the files that it reads take no lock that a host can hold for long.

#ifndef DWELL_TELEMETRY_OBSERVE_THREAD_FILES_H_
#define DWELL_TELEMETRY_OBSERVE_THREAD_FILES_H_

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "telemetry/os/descriptors.h"
#include "telemetry/segment/usage.h"

namespace dwell::internal {

class ThreadFiles {
 public:
  static constexpr int kFileCount = 3;

  enum class Detail : std::uint8_t {
    kTimes,       // On a CPU and waiting for one. It costs a fifth of the others.
    kAll,         // The state and the counts too.
    kFreshState,  // As kAll, and whether a thread that has not run has been woken.
  };

  // `pid` is as in Target. With `keep_open`, readings take a third of the time.
  void Attach(int pid, int tid, bool keep_open) noexcept;
  void Close() noexcept;

  // Fills in all but `at`. `last` is the reading before, or null. A thread that has not run since
  // then costs one system call, or two for kFreshState. False if nothing could be read.
  bool Read(const Reading* last, Detail detail, Reading& reading) noexcept;

 private:
  enum File : std::uint8_t { kSchedstat, kStat, kSwitches };

  Descriptor Open(const char* name) const noexcept;
  std::string_view ReadFile(File file, std::span<char> buffer) noexcept;
  bool IsFrozen() const noexcept;
  void ReadSchedstat(Usage& usage) noexcept;
  void ReadStat(Reading& reading) noexcept;
  void ReadSwitches(Usage& usage) noexcept;
  void ReadTickClocks(Usage& usage) const noexcept;

  int pid_ = 0;
  int tid_ = 0;
  bool keep_open_ = false;
  std::optional<bool> is_frozen_;  // Since the thread last ran.
  bool has_sched_file_ = true;     // Older kernels have it only with CONFIG_SCHED_DEBUG.
  std::array<Descriptor, kFileCount> files_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OBSERVE_THREAD_FILES_H_
