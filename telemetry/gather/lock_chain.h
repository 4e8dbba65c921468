// Who holds the lock that a thread waits for, and what that holder waits for in turn.

#ifndef DWELL_TELEMETRY_GATHER_LOCK_CHAIN_H_
#define DWELL_TELEMETRY_GATHER_LOCK_CHAIN_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "telemetry/format/vocabulary.h"
#include "telemetry/gather/thread_wait.h"
#include "telemetry/gather/unwinder.h"
#include "telemetry/observe/running_event.h"

namespace dwell::internal {

// What some thread was doing at one moment.
struct ThreadView {
  int tid = 0;  // 0 if only its process is known.
  int pid = 0;  // 0 if it is in the waiter's own process.
  std::string name;
  std::optional<ThreadWait> wait;
  Stack stack;
  std::shared_ptr<const ModuleMap> modules;  // That the stack is in.
  std::optional<RunningEvent> event;
};

struct LockChain {
  struct Link {
    format::Obstacle lock = format::Obstacle::kUnknown;
    std::optional<ThreadView> holder;  // Empty if the lock names none.
  };

  // Later looks may know more: a running holder's stack takes a sample or two.
  bool IsComplete() const {
    const auto lacks_stack = [](const ThreadView& thread) {
      return thread.wait && thread.wait->running() && thread.stack.empty();
    };
    return std::ranges::none_of(others, lacks_stack) &&
           (links.empty() || !links.back().holder || !lacks_stack(*links.back().holder));
  }

  std::vector<Link> links;  // The waiter's own lock first.
  bool is_deadlock = false;
  // If the last lock names no holder: the process's other threads that were not idle.
  std::vector<ThreadView> others;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_LOCK_CHAIN_H_
