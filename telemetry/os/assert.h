// DWELL_ASSERT states what dwell's own code relies on. Debug and sanitizer builds check it. A
// release build never aborts its host, so there it does nothing.
//
// Never assert on what a host passes in, or on what is read from a segment.

#ifndef DWELL_TELEMETRY_OS_ASSERT_H_
#define DWELL_TELEMETRY_OS_ASSERT_H_

#ifdef DWELL_ASSERTIONS
#include <cstdio>
#include <cstdlib>

#define DWELL_ASSERT(condition)                                                                \
  ((condition) ? void()                                                                        \
               : (std::fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), \
                  std::abort()))
#else
#define DWELL_ASSERT(condition) static_cast<void>(false && (condition))
#endif

#endif  // DWELL_TELEMETRY_OS_ASSERT_H_
