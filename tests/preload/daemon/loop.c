#include "loop.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

static struct {
  const char* name;
  void (*act)(void);
} scenes[64];
static int scene_count;

void AddScene(const char* name, void (*scene)(void)) {
  scenes[scene_count].name = name;
  scenes[scene_count++].act = scene;
}

// A descriptor that is not open is always ready, so the loop needs none of its own.
__attribute__((noinline)) void NextTurn(void) {
  struct pollfd ready = {1 << 30, POLLIN, 0};
  poll(&ready, 1, 1000);
}

void Turns(int count) {
  for (int i = 0; i < count; ++i) NextTurn();
}

void Stall(void) {
  NextTurn();
  usleep(kStallMs * 1000);
  NextTurn();
}

static double NowMs(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void Spin(double ms) {
  const double until = NowMs() + ms;
  while (NowMs() < until) {
  }
}

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (int i = 0; argc == 2 && i < scene_count; ++i) {
    if (strcmp(scenes[i].name, argv[1]) != 0) continue;
    Turns(5);
    scenes[i].act();
    NextTurn();
    return 0;
  }
  fputs("no such scene\n", stderr);
  return 2;
}
