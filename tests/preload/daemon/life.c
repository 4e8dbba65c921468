// Scenes about a process's life: forking, daemonising, closing descriptors and dropping root.

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

enum { kDescriptors = 1024 };

// A hundred children exit at once, and the last runs a loop of its own.
SCENE(forks) {
  Stall();
  for (int i = 0; i <= 100; ++i) {
    NextTurn();
    if (fork() == 0) {
      if (i == 100) Stall();
      exit(0);
    }
  }
  for (int status = 0; waitpid(-1, &status, WNOHANG) >= 0; NextTurn()) {
    if (status != 0) exit(1);
  }
}

// Closes everything past libc, and fills `count` of the lowest numbers with the daemon's own file.
static void TakeDescriptors(int* taken, int count) {
  for (int fd = 0; fd < kDescriptors; ++fd) syscall(SYS_close, fd);
  taken[0] = open("precious", O_RDWR | O_CREAT, 0600);
  for (int i = 1; i < count; ++i) taken[i] = dup(taken[0]);
}

static void ExpectOpen(const int* taken, int count) {
  for (int i = 0; i < count; ++i) {
    if (fcntl(taken[i], F_GETFD) < 0) exit(1);
  }
}

// First while dwell's threads are starting, and then up to the very numbers that dwell has.
SCENE(reuse_descriptors) {
  int taken[kDescriptors];
  TakeDescriptors(taken, kDescriptors / 2);
  poll(NULL, 0, 2000);
  ExpectOpen(taken, kDescriptors / 2);
  TakeDescriptors(taken, kDescriptors - 50);
  Stall();
  Stall();
  ExpectOpen(taken, kDescriptors - 50);
}

SCENE(daemonise) {
  daemon(0, 0);
  for (int fd = 3; fd < kDescriptors / 2; ++fd) close(fd);
  closefrom(3);
  if (getuid() == 0 && (setgid(kNobody) != 0 || setuid(kNobody) != 0)) exit(1);
  Stall();
}

SCENE(crash) { raise(SIGUSR1); }
