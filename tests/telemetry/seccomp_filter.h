#ifndef DWELL_TESTS_TELEMETRY_SECCOMP_FILTER_H_
#define DWELL_TESTS_TELEMETRY_SECCOMP_FILTER_H_

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <csignal>
#include <vector>

#include "tests/support/processes.h"

namespace dwell::test {

// From now on, any other system call kills the process, if it comes from the calling thread or from
// one that it starts later.
inline void AllowOnly(const std::vector<unsigned>& calls) {
  std::vector<sock_filter> rules = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const unsigned call : calls) {
    rules.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  }
  rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS));
  const sock_fprog filter{static_cast<unsigned short>(rules.size()), rules.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

// Whether `call` dies under a filter that allows no system call but the one to exit.
inline bool FilterKills(void (*call)()) {
  const pid_t child = Fork([call] {
    prctl(PR_SET_DUMPABLE, 0);
    AllowOnly({SYS_exit_group});
    call();
    syscall(SYS_exit_group, 0);
  });
  return StatusOf(child) == 128 + SIGSYS;
}

inline bool HasSeccompFilters() {
  return FilterKills([] { syscall(SYS_getpid); });
}

}  // namespace dwell::test

#endif  // DWELL_TESTS_TELEMETRY_SECCOMP_FILTER_H_
