// Under `dwell run`, tells a thread that is parked and idle from one that is parked and stalled.
//
// It goes by harm. A park is a stall if no other thread has the loop's wait, and either work is
// ready there or a client is owed its answer. Where that cannot be seen, the time is counted as
// unmeasured. The judgements go into the segment (segment/loop.h), where the scanner and the shim
// act on them.

#ifndef DWELL_TELEMETRY_GATHER_PARKING_JUDGE_H_
#define DWELL_TELEMETRY_GATHER_PARKING_JUDGE_H_

#include <map>

#include "telemetry/gather/thread_wait.h"
#include "telemetry/observe/running_event.h"
#include "telemetry/state/run_state.h"

namespace dwell::internal {

// For the gatherer's thread.
class ParkingJudge {
 public:
  // For any thread, and it never allocates. Whether Round has anything to do for this slot.
  static bool IsDue(Segment segment, const ThreadSlot& slot, Tick now) noexcept;

  explicit ParkingJudge(RunState& state)
      : state_(state), ms_(state.rate.Ticks(std::chrono::milliseconds(1))) {}

  void Round();

 private:
  enum class Harm : std::uint8_t { kNone, kUnknown, kWorkIsReady, kAnswerIsOwed };

  // The threads of one loop.
  struct Company {
    int threads = 0;
    bool any_in_wait = false;
    Tick last_left_wait_at = kNoTick;
  };

  // What it remembers of one absence from a loop's wait.
  struct Absence {
    Tick began_at = kNoTick;
    Tick looked_at = kNoTick;
    Tick awake_at = kNoTick;
    Tick idle_read_began_at = kNoTick;
  };

  struct Look {
    ThreadSlot& slot;
    const WatchedProcess& process;
    Absence& absence;
    Tick now;
    bool is_attended;  // Another thread is in the loop's wait, or has been there since this one.
    bool is_shared;
  };

  void WatchForWork(std::size_t index, ThreadSlot& slot, Tick now);
  void Judge(const Look& look);
  Harm FindHarm(const Look& look, bool& can_change) const;
  void PublishHarm(const Look& look, Harm harm) const;
  // For a thread that is not in a call which only waits. Returns whether it is parked and idle.
  bool JudgeSleep(const Look& look, Harm& harm) const;

  RunState& state_;
  const Tick ms_;
  std::map<std::size_t, Absence> absences_;  // By thread index.
  std::map<std::size_t, Tick>
      without_work_at_;  // The same, for threads that are held in their wait.
  Tick may_look_again_at_ = kNoTick;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_PARKING_JUDGE_H_
