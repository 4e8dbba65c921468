// Finds who had the CPU that a watched thread was waiting for.
//
// Without privileges nothing says who ran. So while a thread is short of CPU time, this looks
// through /proc for the tasks that are ready to run, and then follows how much each of those few
// uses. The longer the shortage lasts, the less often it does either.

#ifndef DWELL_TELEMETRY_GATHER_NEIGHBOURS_H_
#define DWELL_TELEMETRY_GATHER_NEIGHBOURS_H_

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dwell/environment.h"
#include "telemetry/clock/tick_clock.h"
#include "telemetry/os/mutex.h"

namespace dwell::internal {

class Neighbours {
 public:
  // Another process's CPU time is seen up to a timer tick late, so closer readings say little.
  static constexpr std::chrono::milliseconds kBetweenReadings{4};

  // Those of one name count together.
  struct Competitor {
    std::string name;  // Of a thread of the victim's own process, or else of another process.
    int pid = 0;       // Of the busiest; 0 in the victim's own process.
    int count = 0;     // Of threads in the one case, and of processes in the other.
    double share = 0;  // Of the CPU time that all of them were seen to use.
  };

  struct Competition {
    std::vector<Competitor> likeliest;
    bool is_outside_container = false;  // Nothing that can be seen explains it.
  };

  struct Victim {
    int pid = 0;
    int tid = 0;
    std::optional<int> cpu;
  };

  Neighbours(Os& os, TickRate rate) : os_(os), rate_(rate) {}

  // These are for one thread.
  void NoteShortage() { wanted_at_ = Now(); }
  // Looks for new suspects, unless it has just done so. Returns whether it found any.
  bool Search();
  void Follow();
  bool is_following() const { return !suspects_.empty(); }
  Tick SearchDueAt() const;
  Tick FollowDueAt() const;  // The end of time if it follows nobody.

  // For any thread.
  Competition Within(const Victim& victim, Tick from, Tick to) const;

 private:
  struct Task {
    int pid = 0;
    int tid = 0;
    int cpu = 0;
    std::string thread_name;
    std::string process_name;
  };
  struct Suspect {
    Task task;
    std::int64_t ran_ns = 0;
    Tick read_at = kNoTick;
    bool is_new = true;
  };
  struct Use {
    Task task;
    Tick from = kNoTick;
    Tick to = kNoTick;
    Tick ran_ticks = 0;
    Tick stands_until = kNoTick;  // The task's latest use is taken to go on until its next reading.
  };

  // A quarter of the time for which it had been following at `at`, within these bounds.
  Tick Pace(Tick at, std::chrono::milliseconds least, std::chrono::milliseconds most) const;
  Tick DueAt(const Suspect& suspect) const;
  std::size_t SearchProcess(int pid);
  std::optional<std::int64_t> RanNs(const Task& task) const;

  Os& os_;
  const TickRate rate_;
  std::vector<Suspect> suspects_;
  std::map<int, std::uint64_t>
      cpu_times_;             // Of processes with several threads, at the last search.
  int resume_below_pid_ = 0;  // The last search ran out of time there.
  Tick searched_at_ = kNoTick;
  Tick wanted_at_ = kNoTick;
  Tick following_since_ = kNoTick;

  mutable Mutex mutex_;
  std::deque<Use> uses_ DWELL_GUARDED_BY(mutex_);
  Tick saw_whole_container_at_ DWELL_GUARDED_BY(mutex_) = kNoTick;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_NEIGHBOURS_H_
