// Scenes about what one turn does.

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

static volatile size_t one = 1;  // Unknown to the compiler, so that it calls the fortified names.

SCENE(every_call) {
  char bytes[8] = {0};
  int pair[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
  NextTurn();
  write(pair[0], bytes, one);
  send(pair[0], bytes, one, 0);
  read(pair[1], bytes, one);
  recv(pair[1], bytes, one, 0);
  accept(pair[0], NULL, NULL);
  close(pair[0]);
  const int file = open("data", O_RDWR | O_CREAT, 0600);  // It takes the socket's number.
  write(file, bytes, one);
  pread(file, bytes, one, 0);
  fdatasync(file);
  if (fork() == 0) _exit(0);
  wait(NULL);
  usleep(1);
  usleep(kStallMs * 1000);  // The worst call.
}

SCENE(short_poll) {
  struct pollfd silent = {-1, POLLIN, 0};
  Spin(kStallMs / 2.0);
  poll(&silent, 1, 2);
  poll(&silent, 1, 0);
  Spin(kStallMs / 2.0);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void* HoldLock(void* held) {
  pthread_mutex_lock(&mutex);
  *(_Atomic int*)held = 1;
  usleep(kStallMs * 1000);
  pthread_mutex_unlock(&mutex);
  return NULL;
}

SCENE(lock_and_alloc) {
  static _Atomic int held;
  pthread_t holder;
  pthread_create(&holder, NULL, HoldLock, &held);
  while (!held) NextTurn();
  NextTurn();
  void* volatile block = malloc(100);
  free(block);
  pthread_mutex_lock(&mutex);
}

static void* IdleIn(void* kind) {
  const int epoll = epoll_create1(0);
  struct epoll_event event;
  struct pollfd silent = {-1, POLLIN, 0};
  pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
  for (int round = 0; round < 4; ++round) {
    struct timespec limit = {0, kStallMs * 1000000L};
    struct timeval old_limit = {0, kStallMs * 1000L};
    if ((long)kind == 0) epoll_wait(epoll, &event, 1, kStallMs);
    if ((long)kind == 1) epoll_pwait(epoll, &event, 1, kStallMs, NULL);
    if ((long)kind == 2) poll(&silent, one, kStallMs);
    if ((long)kind == 3) ppoll(&silent, one, &limit, NULL);
    if ((long)kind == 4) select(0, NULL, NULL, NULL, &old_limit);
    if ((long)kind == 5) pselect(0, NULL, NULL, NULL, &limit, NULL);
    if ((long)kind < 6) continue;
    // A worker that polled once, and then waits for work on a condition variable.
    NextTurn();
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += round == 0 ? 1 : 0;
    pthread_mutex_lock(&own);
    pthread_cond_timedwait(&never, &own, &limit);
    pthread_mutex_unlock(&own);
  }
  return NULL;
}

SCENE(idle) {
  pthread_t threads[7];
  for (long i = 0; i < 7; ++i) pthread_create(&threads[i], NULL, IdleIn, (void*)i);
  for (int i = 0; i < 7; ++i) pthread_join(threads[i], NULL);
}

static void WriteInHandler(int number) { write(STDOUT_FILENO, "signal\n", number > 0 ? 7 : 0); }

// It must print the same with dwell and without.
SCENE(observe) {
  char byte = 0;
  errno = EDOM;
  Stall();
  printf("errno after a slow turn: %d\n", errno);
  const long failed = read(-1, &byte, one);
  printf("a failed read: %ld, errno %d\n", failed, errno);
  printf("the next descriptor: %d\n", open("/dev/null", O_RDONLY));
  fprintf(stdout, "%d %d %d %d %d %d %d %.1f %s\n", 1, 2, 3, 4, 5, 6, 7, 8.5, "nine");

  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  for (int number = 1; number < SIGSYS; ++number) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    printf("%d%d", action.sa_handler == SIG_DFL, sigismember(&blocked, number));
  }
  const struct sigaction handler = {.sa_handler = WriteInHandler};
  const struct itimerval soon = {.it_value = {0, 100000}};
  sigaction(SIGALRM, &handler, NULL);
  setitimer(ITIMER_REAL, &soon, NULL);
  const int interrupted = poll(NULL, 0, 30000);
  printf("\nan interrupted wait: %d, errno %d\n", interrupted, errno);
  printf("a long sleep in a turn: %d\n", usleep(2 * kStallMs * 1000));
}

// The flags are getnameinfo's seventh argument, which x86-64 passes on the stack.
SCENE(numeric_name) {
  const struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(80), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  char host[NI_MAXHOST] = "";
  char service[NI_MAXSERV] = "";
  const int error = getnameinfo((const struct sockaddr*)&address, sizeof address, host, sizeof host,
                                service, sizeof service, NI_NUMERICHOST | NI_NUMERICSERV);
  printf("%d %s %s\n", error, host, service);
}

SCENE(storm) {
  for (int i = 0; i < 20000; ++i) {
    if (i == 19900) Stall();
    NextTurn();
  }
}

SCENE(stalls) {
  for (int i = 0; i < 200; ++i) Stall();
}

SCENE(stalls_that_write) {
  for (int i = 0; i < 3; ++i) {
    NextTurn();
    write(STDOUT_FILENO, "x", one);
    usleep(kStallMs * 1000);
  }
}

// The pipe's reader starts late, so the call that finds the pipe full takes a second.
SCENE(one_long_write) {
  FILE* late = popen("sleep 1; cat >/dev/null", "w");  // NOLINT(bugprone-command-processor)
  NextTurn();
  for (int i = 0; i < 100000; ++i) fwrite("12345678", 8, one, late);
  NextTurn();
  pclose(late);
}

SCENE(hang) {
  static const char more_than_fits[2 << 20];
  int ends[2];
  pipe(ends);
  write(ends[1], more_than_fits, sizeof more_than_fits);
}
