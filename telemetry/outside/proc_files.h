// What /proc says of another process.

#ifndef DWELL_TELEMETRY_OUTSIDE_PROC_FILES_H_
#define DWELL_TELEMETRY_OUTSIDE_PROC_FILES_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "telemetry/os/descriptors.h"

namespace dwell::outside {

struct ProcessStat {
  // Empty if there is no such process, or no such thread in it. A `tid` of 0 means the first.
  static std::optional<ProcessStat> Read(int pid, int tid = 0);

  // The first thread stays a zombie for as long as others run.
  bool has_ended() const { return (state == 'Z' || state == 'X') && threads <= 1; }

  std::string name;
  char state = 0;
  bool is_exiting = false;
  int threads = 0;
  std::uint64_t started_at = 0;  // In hundredths of a second since boot.
};

// When `dwell run` began. Any process of the service can write any pid into the segment, and the
// observer would wait for ever for a stranger, or for itself, to end.
class Launch {
 public:
  explicit Launch(int launcher_pid);

  // False for a process that is older than the launcher, and for the observer's own threads.
  bool MayHaveLedTo(int pid, const ProcessStat& stat) const;

 private:
  std::uint64_t started_at_;
};

// Empty too where the kernel keeps no such lists.
std::vector<int> ChildrenOf(int pid);

struct Mapping {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t file_offset = 0;
  bool is_code = false;
  dev_t device = 0;
  ino_t inode = 0;
  std::string path;
};

// The address space that a process had when this was opened. It stays readable if the process then
// changes its user. Safe from any thread.
class MemoryMap {
 public:
  explicit MemoryMap(int pid);

  // False if the observer may not look, or if there was nothing to look at.
  bool is_open() const { return static_cast<bool>(file_); }
  bool was_refused() const { return was_refused_; }

  // False once the process has ended, or has run another program.
  bool IsInUse() const;
  // Those of files.
  std::vector<Mapping> Read() const;

 private:
  internal::Descriptor file_;
  bool was_refused_ = false;
};

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_PROC_FILES_H_
