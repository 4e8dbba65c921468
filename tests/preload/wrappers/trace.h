#ifndef DWELL_TESTS_PRELOAD_WRAPPERS_TRACE_H_
#define DWELL_TESTS_PRELOAD_WRAPPERS_TRACE_H_

// What the calling thread's wrappers have told the tracing engine since the last call of this. The
// function is null under any other engine. The text lasts until the next wrapped call.
#ifdef __cplusplus
extern "C"
#endif
    __attribute__((weak, visibility("default"))) const char*
    TakeTrace(void);

#endif  // DWELL_TESTS_PRELOAD_WRAPPERS_TRACE_H_
