// Scenes for the observer: services of several processes, and processes that end badly.

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

static void IdleUntilEnough(void) {
  while (access("enough", F_OK) != 0) poll(NULL, 0, 5);
}

SCENE(stall_then_hang) {
  Stall();
  puts("hanging");
  sleep(100);
}

static unsigned PrintObserversPid(void) {
  const char* address = getenv("DWELL_OBSERVER");
  const unsigned pid = address != NULL ? (unsigned)strtoul(address, NULL, 16) : 0;
  printf("%u\n", pid);
  return pid;
}

// When told to, it goes on to far more slow turns than a ring holds.
SCENE(name_observer) {
  PrintObserversPid();
  IdleUntilEnough();
  Turns(20000);
  if (system("exit 3") != 3 << 8) exit(1);  // NOLINT(bugprone-command-processor)
  puts("done");
}

// Two workers have a slow turn each. One then exits with 3, and the other is killed.
SCENE(workers) {
  for (int i = 0; i < 2; ++i) {
    if (fork() != 0) continue;
    Turns(5);
    Stall();
    printf("%d\n", getpid());
    IdleUntilEnough();
    if (i == 0) raise(SIGKILL);
    exit(3);
  }
  IdleUntilEnough();
  while (waitpid(-1, NULL, WNOHANG) >= 0) poll(NULL, 0, 5);
}

SCENE(stall) { Stall(); }

// As another user, it may not open the observer's descriptors through /proc.
SCENE(change_user_and_exec) {
  closefrom(STDERR_FILENO + 1);
  if (setgid(kNobody) != 0 || setuid(kNobody) != 0) exit(1);
  execlp("plain-daemon", "plain-daemon", "stall", NULL);
  exit(2);
}

// Writes noise over the memory that it shares with the observer, and gives that time to read it.
// Much of the noise is the id of one of the observer's own threads.
SCENE(scribble) {
  char line[512];
  snprintf(line, sizeof line, "/proc/%u/task", PrintObserversPid());
  struct dirent** threads = NULL;  // The observer's, and "." and "..", which count as 0.
  const int thread_count = scandir(line, &threads, NULL, NULL);
  if (thread_count <= 0) exit(1);
  Stall();
  FILE* maps = fopen("/proc/self/maps", "r");
  if (maps == NULL) exit(1);
  do {
    if (fgets(line, sizeof line, maps) == NULL) exit(1);
  } while (strstr(line, "memfd:dwell") == NULL);
  fclose(maps);
  unsigned* segment = (unsigned*)strtoul(line, NULL, 16);
  unsigned seed = 1;
  for (int round = 0; round < 10; ++round) {
    for (size_t i = 0; i < (4 << 20) / sizeof *segment; ++i) {
      const unsigned noise = (unsigned)rand_r(&seed);
      segment[i] = noise % 8 == 0 ? strtoul(threads[noise / 8 % thread_count]->d_name, NULL, 10)
                                  : noise >> noise % 32;
    }
    syscall(SYS_ppoll, NULL, 0, &(struct timespec){0, 30000000}, NULL, 0);
  }
  _exit(0);
}
