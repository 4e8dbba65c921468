// What a trial shares its CPUs with.

#ifndef DWELL_BENCH_VERDICTS_NEIGHBOURS_H_
#define DWELL_BENCH_VERDICTS_NEIGHBOURS_H_

#include <sys/types.h>

#include <filesystem>
#include <vector>

#include "absl/status/status.h"

namespace dwell::bench {

// A process that spins for each CPU, for as long as this lives.
class Hogs {
 public:
  Hogs();
  Hogs(const Hogs&) = delete;
  ~Hogs();

 private:
  std::vector<pid_t> pids_;
};

// A cgroup that gets 8 ms of CPU time in every 50 ms.
class Quota {
 public:
  Quota() = default;
  Quota(const Quota&) = delete;
  ~Quota();

  absl::Status Make();
  // Moves the calling process into it.
  absl::Status Enter() const;

 private:
  std::filesystem::path folder_;
};

}  // namespace dwell::bench

#endif  // DWELL_BENCH_VERDICTS_NEIGHBOURS_H_
