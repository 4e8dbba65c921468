// plain-daemon SCENE: an event loop that acts one scene out, and prints what it saw.

#ifndef DWELL_TESTS_PRELOAD_DAEMON_LOOP_H_
#define DWELL_TESTS_PRELOAD_DAEMON_LOOP_H_

// Longer than the tests' threshold.
enum { kStallMs = 300 };

// A user and a group with no rights.
enum { kNobody = 65534 };

// Ends one turn of the calling thread's loop, and begins the next.
void NextTurn(void);
void Turns(int count);
// A turn that sleeps.
void Stall(void);
void Spin(double ms);

void AddScene(const char* name, void (*scene)(void));

#define SCENE(name)                                                                    \
  static void name(void);                                                              \
  __attribute__((constructor)) static void Add_##name(void) { AddScene(#name, name); } \
  static void name(void)

#endif  // DWELL_TESTS_PRELOAD_DAEMON_LOOP_H_
