// Scenes about the wrappers, with the real libc and kernel behind them.

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../wrappers/trace.h"
#include "loop.h"

// Prints what the engine has been told, with the child's pid as "PID".
static void Show(pid_t child) {
  char text[256];
  char pid[16];
  snprintf(text, sizeof text, "%s", TakeTrace());
  snprintf(pid, sizeof pid, " %d", child);
  const char* rest = text;
  for (const char* found; child > 0 && (found = strstr(rest, pid)); rest = found + strlen(pid))
    printf("%.*s PID", (int)(found - rest), rest);
  printf("%s\n", rest);
  TakeTrace();
}

static void PassDescriptor(const int* ends, int fd) {
  union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
  } control = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
  memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
  char byte = 0;
  struct iovec part = {&byte, 1};
  struct msghdr message = {NULL, 0, &part, 1, &control, sizeof control, 0};
  sendmsg(ends[0], &message, 0);
  if (recvmsg(ends[1], &message, 0) != 1) abort();
}

SCENE(trace_descriptors) {
  int sockets[2];
  int ends[2];
  closefrom(3);
  Show(0);
  socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
  pipe(ends);
  epoll_create1(0);
  Show(0);
  dup(sockets[0]);
  dup2(ends[0], 8);
  fcntl(7, F_DUPFD_CLOEXEC, 20);
  dup2(99, 8);
  Show(0);
  syscall(SYS_close, 8);
  PassDescriptor(sockets, ends[0]);
  Show(0);
  close_range(3, 4, CLOSE_RANGE_CLOEXEC);
  fclose(fopen("/dev/null", "r"));
  open("no/such/file", O_RDONLY);
  Show(0);
}

SCENE(trace_children) {
  TakeTrace();
  pid_t child = fork();
  if (child == 0) _exit(raise(SIGSTOP) + 3);
  waitpid(child, NULL, WUNTRACED);
  kill(child, SIGCONT);
  wait(NULL);
  Show(child);

  char* arguments[] = {"sh", "-c", "kill -9 $$", NULL};
  posix_spawnp(NULL, "sh", NULL, NULL, arguments, environ);
  siginfo_t info;
  waitid(P_ALL, 0, &info, WEXITED);
  Show(info.si_pid);

  child = vfork();  // NOLINT(bugprone-*)
  if (child == 0) {
    dup2(STDOUT_FILENO, STDERR_FILENO);
    closefrom(3);
    _exit(1);
  }
  waitid(P_PID, child, NULL, WEXITED);
  dup2(STDOUT_FILENO, 30);
  Show(child);
}

struct Version {
  int (*wait)(pthread_cond_t*, pthread_mutex_t*);
  int (*timedwait)(pthread_cond_t*, pthread_mutex_t*, const struct timespec*);
  int (*signal)(pthread_cond_t*);
  __typeof__(posix_spawn)* spawn;
  __typeof__(posix_spawnp)* spawnp;
};

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition;
static int woken;

static void* Wake(void* version) {
  pthread_mutex_lock(&guard);
  woken = 1;
  ((const struct Version*)version)->signal(&condition);
  pthread_mutex_unlock(&guard);
  return NULL;
}

// A wait of one version never hears a signal of the other. Only the older posix_spawn gives a
// script with no first line to the shell.
static void Use(struct Version version) {
  for (int timed = 0; timed < 2; ++timed) {
    const struct timespec deadline = {time(NULL) + 100, 0};
    pthread_t waker;
    condition = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    woken = 0;
    NextTurn();
    pthread_mutex_lock(&guard);
    pthread_create(&waker, NULL, Wake, &version);
    while (!woken)
      timed ? version.timedwait(&condition, &guard, &deadline) : version.wait(&condition, &guard);
    pthread_mutex_unlock(&guard);
    pthread_join(waker, NULL);
  }
  char* arguments[] = {"./script", NULL};
  printf("%d", version.spawn(NULL, arguments[0], NULL, NULL, arguments, environ) == ENOEXEC);
  printf("%d\n", version.spawnp(NULL, arguments[0], NULL, NULL, arguments, environ) == ENOEXEC);
  while (wait(NULL) > 0) {
  }
}

#ifdef __x86_64__
#define OLD(name)              \
  __typeof__(name) old_##name; \
  __asm__(".symver old_" #name ", " #name "@GLIBC_2.2.5")
OLD(pthread_cond_wait);
OLD(pthread_cond_timedwait);
OLD(pthread_cond_signal);
OLD(posix_spawn);
OLD(posix_spawnp);
#endif

SCENE(versions) {
  alarm(20);
  const int script = creat("script", 0700);
  write(script, "exit\n", 5);
  close(script);
  Use((struct Version){pthread_cond_wait, pthread_cond_timedwait, pthread_cond_signal, posix_spawn,
                       posix_spawnp});
#ifdef __x86_64__
  Use((struct Version){old_pthread_cond_wait, old_pthread_cond_timedwait, old_pthread_cond_signal,
                       old_posix_spawn, old_posix_spawnp});
#endif
}

// The loader calls this before any library's constructor.
static void CallEarly(int argc, char** argv, char** variables) {
  if (argc != 2 || strcmp(argv[1], "early") != 0 || variables == NULL) return;
  errno = EDOM;
  NextTurn();
  void* volatile block = malloc(1);
  free(block);
  close(open("/dev/null", O_RDONLY));
  write(STDOUT_FILENO, errno == EDOM ? "early\n" : "errno\n", 6);
}
__attribute__((section(".preinit_array"), used)) static __typeof__(CallEarly)* call_early =
    CallEarly;

SCENE(early) {}
