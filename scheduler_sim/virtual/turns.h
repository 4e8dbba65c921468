// Drives a scheduler in virtual time, as if each worker had a CPU of its own.
//
// dwell's state is per thread, so each worker still has a thread. But only one has the turn, and it
// keeps it until it spends time or runs out of work. It then picks the first worker that is ready,
// moving the clock on if none is. So the order of everything follows from the workload and its
// seed, and all that the threads share is ordered by the handing over of the turn.

#ifndef DWELL_SCHEDULER_SIM_VIRTUAL_TURNS_H_
#define DWELL_SCHEDULER_SIM_VIRTUAL_TURNS_H_

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "scheduler_sim/runtime/scheduler.h"
#include "scheduler_sim/virtual/host.h"
#include "scheduler_sim/virtual/memory_transport.h"

namespace dwell::sim {

class Turns {
 public:
  Turns(VirtualHost& host, const MemoryTransport& transport, const std::atomic<bool>& interrupt)
      : host_(host), transport_(transport), interrupt_(interrupt) {}

  // Returns when the queues have drained, or can no longer move. Call it once.
  absl::Status Run(Scheduler& scheduler);

  // These are for the worker that has the turn.
  VirtualThread& thread() { return *playing_->thread; }
  void Spend(Duration duration);   // The others go on meanwhile.
  void Freeze(Duration duration);  // Nothing goes on meanwhile, not even dwell's scanner.

 private:
  struct Seat {
    explicit Seat(Worker& occupant) : worker(occupant), descriptors(occupant.Descriptors()) {}

    Worker& worker;
    const std::vector<int> descriptors;
    VirtualThread* thread = nullptr;
    std::optional<Duration> busy_until;
    std::condition_variable has_turn;
  };

  void Play(Seat& seat);
  bool IsReady(Seat& seat) const;
  Seat* FindNext();  // Null when the run is over.
  bool Advance();    // False when the run is over.
  void HandTo(Seat* next);
  bool AwaitTurn(Seat& seat);  // False when the run is over.
  bool PassTurn(Seat& seat);

  VirtualHost& host_;
  const MemoryTransport& transport_;
  const std::atomic<bool>& interrupt_;
  Scheduler* scheduler_ = nullptr;

  std::deque<Seat> seats_;
  // These open no event and take no time, so they run on whichever thread has the turn.
  std::deque<Seat> traffic_;
  Duration poll_at_{};

  std::mutex mutex_;
  Seat* playing_ = nullptr;
  bool over_ = false;
};

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_VIRTUAL_TURNS_H_
