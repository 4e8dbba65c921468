#include "cli/doctor/visibility.h"

#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "telemetry/os/allowed_calls.h"

namespace dwell::doctor {
namespace {

// A filter may kill for the attempt.
bool WorksFromChild(bool (*attempt)(pid_t parent)) {
  const auto inherited = std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_PTRACER, getpid());  // Yama then allows this process's descendants.
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    _exit(attempt(getppid()) ? 0 : 1);
  }
  int status = 1;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  static_cast<void>(std::signal(SIGCHLD, inherited));
  return status == 0;
}

}  // namespace

Visibility ProbeVisibility() {
  std::error_code error;
  return {.sees_all_processes =
              std::filesystem::read_symlink("/proc/self/ns/pid", error) == "pid:[4026531836]" &&
              access("/proc/1/stat", R_OK) == 0,
          .reads_memory = WorksFromChild([](pid_t parent) {
            static char byte = 0;
            const iovec place{&byte, 1};
            return process_vm_readv(parent, &place, 1, &place, 1, 0) == 1;
          }),
          .copies_descriptors = WorksFromChild([](pid_t parent) {
            const long pidfd = syscall(internal::kPidfdOpenCall, parent, 0);
            return pidfd >= 0 && syscall(internal::kPidfdGetfdCall, pidfd, STDOUT_FILENO, 0) >= 0;
          })};
}

}  // namespace dwell::doctor
