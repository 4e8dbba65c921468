// Scenes with a real epoll loop and a client: parking, backlogs, and time lost between turns.

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "loop.h"

enum { kServer, kClient };
static int ends[2];
static int epoll;

static __attribute__((noinline)) int WaitForClient(int timeout_ms) {
  struct epoll_event event;
  return epoll_wait(epoll, &event, 1, timeout_ms);
}

static void Ask(void) { write(ends[kClient], "?", 1); }

static void ReadRequest(void) {
  char request;
  while (WaitForClient(1000) != 1) {
  }
  read(ends[kServer], &request, 1);
}

static void Answer(void) { write(ends[kServer], "!", 1); }

static void ServeOne(void) {
  Ask();
  ReadRequest();
  Answer();
}

static void BeginServing(void) {
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  epoll = epoll_create1(0);
  struct epoll_event event = {.events = EPOLLIN};
  epoll_ctl(epoll, EPOLL_CTL_ADD, ends[kServer], &event);
  for (int i = 0; i < 8; ++i) ServeOne();
}

// Each way to park takes twice the tests' threshold.
static const struct timespec kPark = {0, 500000000};

static struct timespec Deadline(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  const long ns = now.tv_nsec + kPark.tv_nsec;
  return (struct timespec){now.tv_sec + ns / 1000000000, ns % 1000000000};
}

static void ParkOnCondition(void) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  const struct timespec deadline = Deadline();
  pthread_mutex_lock(&mutex);
  pthread_cond_timedwait(&condition, &mutex, &deadline);
  pthread_mutex_unlock(&mutex);
}

static void ParkOnSemaphore(void) {
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  const struct timespec deadline = Deadline();
  sem_timedwait(&semaphore, &deadline);
}

static void ParkOnFutex(void) {
  // These lie where a seventh argument would.
  volatile long words[4] = {0};
  syscall(SYS_futex, &words[3], FUTEX_WAIT_PRIVATE, 0, &kPark);
  if (words[0] != 0 || words[1] != 0) _exit(1);
}

static void ParkInRead(void) {
  int other[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, other);
  const struct timeval limit = {0, kPark.tv_nsec / 1000};
  setsockopt(other[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  char byte;
  read(other[0], &byte, 1);
}

static void ParkInNestedWait(void) {
  struct pollfd never = {ends[kClient], POLLPRI, 0};
  ppoll(&never, 1, &kPark, NULL);
}

static void (*const kParks[])(void) = {ParkOnCondition, ParkOnSemaphore, ParkOnFutex, ParkInRead,
                                       ParkInNestedWait};
enum { kParkCount = sizeof kParks / sizeof *kParks };

SCENE(park_idle) {
  BeginServing();
  for (int i = 0; i < kParkCount; ++i) {
    ServeOne();
    kParks[i]();
  }
}

SCENE(park_before_answer) {
  BeginServing();
  for (int i = 0; i < kParkCount; ++i) {
    Ask();
    ReadRequest();
    kParks[i]();
    Answer();
  }
}

SCENE(park_with_work_ready) {
  BeginServing();
  for (int i = 0; i < kParkCount; ++i) {
    Ask();
    kParks[i]();
    ReadRequest();
    Answer();
  }
}

SCENE(backlog) {
  BeginServing();
  static const char requests[16000];  // Long enough that noise leaves a piece over the threshold.
  write(ends[kClient], requests, sizeof requests);
  for (size_t i = 0; i < sizeof requests; ++i) {
    ReadRequest();
    Spin(0.2);
  }
}

SCENE(busy_poll) {
  BeginServing();
  for (int i = 0; i < 400; ++i) {
    WaitForClient(0);
    Spin(2);
  }
}

// The first time, nobody is kept waiting.
SCENE(frozen_twice) {
  BeginServing();
  const pid_t server = getpid();
  if (fork() == 0) {
    for (int asks = 0; asks < 2; ++asks) {
      usleep(200000);
      kill(server, SIGSTOP);
      usleep(50000);
      if (asks) Ask();
      nanosleep(&kPark, NULL);
      kill(server, SIGCONT);
    }
    _exit(0);
  }
  ReadRequest();
  Answer();
  WaitForClient(100);
  wait(NULL);
}
