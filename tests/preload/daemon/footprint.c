// Scenes that would notice anything that the shim adds to a process.

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "loop.h"

static int EntriesOf(const char* path) {
  DIR* folder = opendir(path);
  if (folder == NULL) exit(1);
  int count = 0;
  while (readdir(folder) != NULL) ++count;
  closedir(folder);
  return count;
}

// All but the first line, the address space in KiB, must be as they are without dwell.
SCENE(inventory) {
  Stall();
  const size_t heap = mallinfo2().uordblks;
  char line[256];
  FILE* status = fopen("/proc/self/status", "r");
  if (status == NULL) exit(1);
  while (fgets(line, sizeof line, status) != NULL) {
    if (strncmp(line, "VmSize:", 7) == 0) fputs(line + 7, stdout);
    if (strncmp(line, "SigCgt:", 7) == 0) fputs(line, stdout);
  }
  fclose(status);
  printf("heap %zu, threads %d, descriptors %d, single-threaded %d\n", heap,
         EntriesOf("/proc/self/task"), EntriesOf("/proc/self/fd"), __libc_single_threaded);
  printf("unshare: %d\n", unshare(CLONE_NEWUSER) == 0 ? 0 : errno);
}

#define ALLOW(call) \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

// Any system call but the daemon's own kills it. The clock's is for a kernel without a vDSO.
SCENE(strict_filter) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
#ifdef SYS_poll
      ALLOW(SYS_poll),
#endif
      ALLOW(SYS_ppoll),
      ALLOW(SYS_write),
      ALLOW(SYS_clock_nanosleep),
      ALLOW(SYS_clock_gettime),
      ALLOW(SYS_exit_group),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) exit(1);
  Turns(1000);
  write(STDOUT_FILENO, "x", 1);
  Stall();
}

static void StallAndWrite(void) {
  Stall();
  write(STDOUT_FILENO, "", 0);
  NextTurn();
}

// Prints how many bytes of a fiber's stack a slow turn touched.
SCENE(fiber) {
  enum { kPaint = 0x5a };
  static char stack[1 << 16];
  ucontext_t caller;
  ucontext_t callee;
  getcontext(&callee);
  callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  callee.uc_link = &caller;
  for (size_t i = 0; i < sizeof stack; ++i) stack[i] = kPaint;
  makecontext(&callee, StallAndWrite, 0);
  swapcontext(&caller, &callee);
  size_t untouched = 0;
  while (stack[untouched] == kPaint) ++untouched;
  printf("%zu\n", sizeof stack - untouched);
}

static void WriteThenExit(int number) {
  static int calls;
  poll(NULL, 0, 0);
  write(STDOUT_FILENO, "", 0);
  if (++calls == 2000) exit(number);  // Not safe in a handler, but real daemons do it.
}

// The loop does little else, so most of the signals land inside the shim.
SCENE(exit_in_handler) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = WriteThenExit}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  for (;;) NextTurn();
}
