// Follows a waiting thread to the holder of its lock, and on through the locks that holders wait
// for. For the inspector's thread.

#ifndef DWELL_TELEMETRY_GATHER_LOCK_TRACER_H_
#define DWELL_TELEMETRY_GATHER_LOCK_TRACER_H_

#include <map>
#include <memory>

#include "telemetry/gather/lock_owner.h"
#include "telemetry/gather/thread_stacks.h"

namespace dwell::internal {

class LockTracer {
 public:
  LockTracer(const RunSetup& setup, RunState& state, ThreadStacks& stacks)
      : setup_(setup), state_(state), stacks_(stacks) {}

  // Within a round, any number of waiters share one view of each thread.
  void BeginRound() { views_.clear(); }

  // Empty if the thread is not waiting for a lock or a condition.
  LockChain ForSleeping(const std::shared_ptr<WatchedProcess>& process, const RunningEvent& event,
                        const ThreadWait& wait, const Stack& stack);
  // Empty if it is not in a spin lock.
  LockChain ForRunning(const std::shared_ptr<WatchedProcess>& process, const RunningEvent& event);

 private:
  using Process = std::shared_ptr<WatchedProcess>;

  LockOwner OwnerFor(const WatchedProcess& process, int tid, const ThreadWait& wait,
                     const Stack& stack) const;
  // `process` becomes the holder's, or null if that is not watched.
  std::optional<ThreadView> HolderOf(const LockOwner& owner, const ThreadWait& wait,
                                     Process& process, Tick threshold_ticks);
  std::optional<ThreadView> ViewOf(const Process& process, int tid, Tick threshold_ticks);
  std::vector<ThreadView> BusyThreads(const Process& process, int except_tid, Tick threshold_ticks);

  const RunSetup& setup_;
  RunState& state_;
  ThreadStacks& stacks_;
  std::map<int, std::optional<ThreadView>> views_;  // By thread id.
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_LOCK_TRACER_H_
