// dwell's run in a program that knows nothing of it.
//
// The settings are read and the log is opened as the shim loads, while the program still has its
// first user, folder and variables. The run starts at the first wait, and again in the child of a
// fork, so a program that has no event loop never gets a thread.

#ifndef DWELL_TELEMETRY_PRELOAD_SESSION_H_
#define DWELL_TELEMETRY_PRELOAD_SESSION_H_

#include <atomic>
#include <cstdint>

#include "dwell/internal/linkage.h"

namespace dwell::preload {

// From DWELL_WRAP.
struct AskedFor {
  bool lock = false;
  bool alloc = false;
};
extern AskedFor asked_for;

// For a thread that is about to wait: starts the run if need be. False while the shim is loading,
// or if its settings were bad.
bool JoinSession();

std::int64_t FirstThresholdUs();

// The descriptor that keeps the log within reach after the program has dropped root, or -1.
int SpareLog();

// Set while dwell's own code runs on the thread, which a signal handler must not enter again.
extern DWELL_THREAD_LOCAL bool in_dwell;

class InDwell {
 public:
  DWELL_INLINE InDwell() {
    in_dwell = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  InDwell(const InDwell&) = delete;
  DWELL_INLINE ~InDwell() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    in_dwell = false;
  }
};

// Forgets the open turn, unmeasured.
void DiscardTurn();

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_SESSION_H_
