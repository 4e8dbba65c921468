// Says in plain words what a sleeping thread waits on.

#ifndef DWELL_TELEMETRY_DIAGNOSE_WAIT_WORDS_H_
#define DWELL_TELEMETRY_DIAGNOSE_WAIT_WORDS_H_

#include "telemetry/diagnose/blame.h"
#include "telemetry/gather/thread_wait.h"

namespace dwell::internal {

// Such as "writing to stdout, a full pipe". It has no code, and no words if the kernel gave nothing
// to go by.
Blame BlameFor(const ThreadWait& wait);

// Such as "a mutex".
std::string_view LockText(format::Obstacle lock);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_DIAGNOSE_WAIT_WORDS_H_
