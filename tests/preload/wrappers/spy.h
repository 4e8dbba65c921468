// The spy is preloaded after the shim, and so stands where libc would. It passes every call on,
// but for the one that it has been told to catch.

#ifndef DWELL_TESTS_PRELOAD_WRAPPERS_SPY_H_
#define DWELL_TESTS_PRELOAD_WRAPPERS_SPY_H_

struct CaughtCall {
  // Set by the caller.
  const char* name;
  long result;
  int errno_to_set;  // 0 leaves errno as it is.

  // Set by the spy.
  int times;
  long arguments[7];
  int errno_on_entry;
  const char* stack;
};

// Catches the calling thread's calls of `call->name`, or none if it is null.
extern "C" __attribute__((weak, visibility("default"))) void SpyOn(CaughtCall* call);

#endif  // DWELL_TESTS_PRELOAD_WRAPPERS_SPY_H_
