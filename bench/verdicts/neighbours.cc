#include "bench/verdicts/neighbours.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <string>
#include <thread>

namespace dwell::bench {
namespace {

bool Put(const std::filesystem::path& file, const std::string& text) {
  return static_cast<bool>(std::ofstream(file) << text << std::flush);
}

}  // namespace

Hogs::Hogs() {
  for (unsigned i = 0; i < std::thread::hardware_concurrency(); ++i) {
    const pid_t pid = fork();
    if (pid > 0) pids_.push_back(pid);
    if (pid != 0) continue;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) asm volatile("");
  }
}

Hogs::~Hogs() {
  for (const pid_t pid : pids_) kill(pid, SIGKILL);
  for (const pid_t pid : pids_) waitpid(pid, nullptr, 0);
}

Quota::~Quota() {
  if (!folder_.empty()) rmdir(folder_.c_str());
}

absl::Status Quota::Make() {
  const bool is_v1 = std::filesystem::exists("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  folder_ =
      (is_v1 ? "/sys/fs/cgroup/cpu/dwell-" : "/sys/fs/cgroup/dwell-") + std::to_string(getpid());
  std::error_code error;
  const bool made = std::filesystem::create_directory(folder_, error) &&
                    (is_v1 ? Put(folder_ / "cpu.cfs_period_us", "50000") &&
                                 Put(folder_ / "cpu.cfs_quota_us", "8000")
                           : Put(folder_ / "cpu.max", "8000 50000"));
  return made ? absl::OkStatus()
              : absl::PermissionDeniedError("cannot make a cgroup with a quota at " +
                                            folder_.string());
}

absl::Status Quota::Enter() const {
  return Put(folder_ / "cgroup.procs", std::to_string(getpid()))
             ? absl::OkStatus()
             : absl::PermissionDeniedError("cannot enter " + folder_.string());
}

}  // namespace dwell::bench
