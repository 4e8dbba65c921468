#ifndef DWELL_TESTS_SUPPORT_SECCOMP_FILTER_H_
#define DWELL_TESTS_SUPPORT_SECCOMP_FILTER_H_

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

// Debian's redis-server.service allows @system-service, less @privileged and @resources. Each of
// these is in that set; perf_event_open, capset and the calls that set scheduling are not.
inline std::vector<unsigned> CallsOfTheRedisUnit() {
  // clang-format off
  return {
      SYS_accept, SYS_accept4, SYS_bind, SYS_brk, SYS_capget, SYS_chdir, SYS_clock_getres,
      SYS_clock_gettime, SYS_clock_nanosleep, SYS_clone, SYS_clone3, SYS_close, SYS_close_range,
      SYS_connect, SYS_dup, SYS_dup3, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_execve,
      SYS_exit, SYS_exit_group, SYS_faccessat, SYS_faccessat2, SYS_fchmod, SYS_fcntl, SYS_flock,
      SYS_fstat, SYS_ftruncate, SYS_futex, SYS_getcwd, SYS_getdents64, SYS_getegid, SYS_geteuid,
      SYS_getgid, SYS_getpeername, SYS_getpgid, SYS_getpid, SYS_getppid, SYS_getrandom,
      SYS_getrusage, SYS_getsid, SYS_getsockname, SYS_getsockopt, SYS_gettid, SYS_gettimeofday,
      SYS_getuid, SYS_ioctl, SYS_kill, SYS_listen, SYS_lseek, SYS_madvise, SYS_memfd_create,
      SYS_mmap, SYS_mprotect, SYS_mremap, SYS_munmap, SYS_nanosleep, SYS_newfstatat, SYS_openat,
      SYS_pipe2, SYS_ppoll, SYS_prctl, SYS_pread64, SYS_prlimit64, SYS_process_vm_readv, SYS_read,
      SYS_readlinkat, SYS_recvfrom, SYS_recvmsg, SYS_renameat, SYS_restart_syscall, SYS_rseq,
      SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigtimedwait,
      SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler, SYS_sched_yield,
      SYS_sendmsg, SYS_sendto, SYS_set_robust_list, SYS_set_tid_address, SYS_setitimer, SYS_setpgid,
      SYS_setsid, SYS_setsockopt, SYS_shutdown, SYS_sigaltstack, SYS_socket, SYS_socketpair,
      SYS_statfs, SYS_statx, SYS_sysinfo, SYS_tgkill, SYS_umask, SYS_uname, SYS_unlinkat, SYS_wait4,
      SYS_waitid, SYS_write, SYS_writev,
#if defined(__x86_64__)
      SYS_access, SYS_arch_prctl, SYS_dup2, SYS_epoll_create, SYS_epoll_wait, SYS_getpgrp,
      SYS_getrlimit, SYS_lstat, SYS_open, SYS_poll, SYS_readlink, SYS_rename, SYS_stat, SYS_unlink,
      SYS_vfork,
#endif
  };
  // clang-format on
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

#endif  // DWELL_TESTS_SUPPORT_SECCOMP_FILTER_H_
