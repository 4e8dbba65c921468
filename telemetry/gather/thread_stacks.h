// The stacks of watched threads, whether they sleep or run. For the inspector's thread.

#ifndef DWELL_TELEMETRY_GATHER_THREAD_STACKS_H_
#define DWELL_TELEMETRY_GATHER_THREAD_STACKS_H_

#include <map>
#include <memory>
#include <set>

#include "telemetry/gather/evidence.h"
#include "telemetry/gather/stack_sampler.h"
#include "telemetry/observe/run_setup.h"
#include "telemetry/state/run_state.h"

namespace dwell::internal {

class ThreadStacks {
 public:
  static constexpr std::size_t kMaxSamplers = 4;

  ThreadStacks(const RunSetup& setup, RunState& state, EvidenceStore& evidence)
      : setup_(setup), state_(state), evidence_(evidence) {}

  // Reads nothing if the call is refused.
  MemoryReader MemoryOf(int tid) const;

  // Empty if the thread's registers are hidden, or if it has moved on since `wait` was read.
  Stack OfSleeping(Target& target, int tid, const ThreadWait& wait);

  // Samples the event's thread into its evidence, until it ends.
  void SampleEvent(const std::shared_ptr<WatchedProcess>& process, const RunningEvent& event);
  // The commonest of the thread's recent samples; empty if there is none yet. It keeps the thread
  // sampled for a while.
  Stack OfRunning(const std::shared_ptr<WatchedProcess>& process, int tid, Tick threshold_ticks);

  // Returns how soon it must be called again, if it must.
  std::optional<std::chrono::nanoseconds> TakeSamples();

  // Has the names of all the stacks since the last call looked up, while keeps_going() holds.
  void PrepareNames(const std::function<bool()>& keeps_going);

  void Close();

 private:
  struct Sampled {
    std::shared_ptr<WatchedProcess> process;
    std::unique_ptr<StackSampler> sampler;  // Null if it was refused.
    std::string why_refused;
    std::chrono::nanoseconds period{0};
    std::optional<RunningEvent> event;  // As of the last samples.
    Tick wanted_until = kNoTick;
    std::vector<Stack> recent;
  };

  Sampled& Sample(const std::shared_ptr<WatchedProcess>& process, int tid, Tick threshold_ticks);
  void Drain(int tid, Sampled& sampled);
  Stack UnwindAndNote(Target& target, int tid, const Registers& registers,
                      std::span<const char> copy);

  const RunSetup& setup_;
  RunState& state_;
  EvidenceStore& evidence_;
  std::map<int, Sampled> sampled_;  // By thread id.
  std::set<std::pair<std::shared_ptr<CodeFile>, std::uint64_t>> unnamed_;
  std::set<const Target*> compiling_;  // Those that ran code in no module.
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_THREAD_STACKS_H_
