// Scenes about threads.

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "loop.h"

static pthread_barrier_t barrier;

static void SayCleaned(void* where) { printf("cleaned up in %s\n", (const char*)where); }

static void* WaitForEver(void* where) {
  char byte = 0;
  int ends[2];
  pipe(ends);
  pthread_cleanup_push(SayCleaned, where);
  Turns(5);
  pthread_barrier_wait(&barrier);
  *(const char*)where == 'r' ? read(ends[0], &byte, 1) : poll(NULL, 0, -1);
  pthread_cleanup_pop(0);
  return NULL;
}

SCENE(cancel) {
  char* places[] = {"read", "poll"};
  pthread_barrier_init(&barrier, NULL, 2);
  for (int i = 0; i < 2; ++i) {
    pthread_t thread;
    void* result = NULL;
    pthread_create(&thread, NULL, WaitForEver, places[i]);
    pthread_barrier_wait(&barrier);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    printf("cancelled: %d\n", result == PTHREAD_CANCELED);
  }
}

static void* LoopThenMeet(void* meetings) {
  Turns(2);
  for (long i = 0; i < (long)meetings; ++i) pthread_barrier_wait(&barrier);
  return NULL;
}

SCENE(short_threads) {
  for (int i = 0; i < 10000; ++i) {
    pthread_t thread;
    pthread_create(&thread, NULL, LoopThenMeet, NULL);
    pthread_join(thread, NULL);
  }
}

SCENE(many_threads) {
  pthread_t threads[100];
  pthread_barrier_init(&barrier, NULL, 101);
  for (int i = 0; i < 100; ++i) pthread_create(&threads[i], NULL, LoopThenMeet, (void*)2);
  pthread_barrier_wait(&barrier);
  int left = 0;
  while (open("/dev/null", O_RDONLY) >= 0) ++left;
  printf("%d\n", left);
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < 100; ++i) pthread_join(threads[i], NULL);
}

static atomic_bool enough;
static atomic_long turns;

static void* LoopUntilEnough(void* unused) {
  do {
    Turns(100);
    turns += 100;
  } while (!enough);
  sem_t never;
  sem_init(&never, 0, 0);
  sem_timedwait(&never, &(struct timespec){0, 0});  // Ends the last turn, and begins no other.
  return unused;
}

// Until there is a file of this name.
static void RunFourLoops(const char* file) {
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i) pthread_create(&threads[i], NULL, LoopUntilEnough, NULL);
  puts("ready");
  while (access(file, F_OK) != 0) usleep(1000);
  enough = 1;
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
  printf("%ld\n", turns);
}

SCENE(four_loops) { RunFourLoops("."); }
SCENE(four_loops_on_request) { RunFourLoops("enough"); }

static void* LoopForEver(void* unused) {
  for (;;) NextTurn();
  return unused;
}

SCENE(exit_while_threads_loop) {
  pthread_t thread;
  for (int i = 0; i < 4; ++i) pthread_create(&thread, NULL, LoopForEver, NULL);
  Stall();
  exit(7);
}

static void* StallOnce(void* unused) {
  NextTurn();
  pthread_barrier_wait(&barrier);
  Stall();
  return unused;
}

SCENE(main_thread_leaves) {
  pthread_t thread;
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_create(&thread, NULL, StallOnce, NULL);
  pthread_barrier_wait(&barrier);
  pthread_exit(NULL);
}
