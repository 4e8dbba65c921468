// What the shim keeps for each thread, and how a thread's turns are opened and closed.

#ifndef DWELL_TELEMETRY_PRELOAD_THIS_THREAD_H_
#define DWELL_TELEMETRY_PRELOAD_THIS_THREAD_H_

#include <atomic>
#include <cstdint>

#include "telemetry/preload/backlog.h"
#include "telemetry/preload/loop_tracker.h"
#include "telemetry/preload/process.h"
#include "telemetry/preload/request_copier.h"
#include "telemetry/preload/turn.h"

namespace dwell::preload {

struct ThisThread {
  // The process that the rest belongs to. In the child of a fork it is another's.
  int pid;
  int process;
  bool in_turn;
  // While the shim's own code runs, an address on its stack. A signal handler must keep out then.
  std::uintptr_t busy_at;

  internal::ThreadSlot* slot;  // Null past the limits. The turn is then timed in `slotless_begin`.
  internal::SeriesId id;
  Tick slotless_begin;
  unsigned turns_until_request;  // A thread that was refused a slot asks again only now and then.

  unsigned cheap_calls;  // That were timed one by one in this turn.
  Tick sampled_until;    // On the coarse clock.
  LoopTracker loop;
  bool shares_loop;
  bool has_had_client;
  int last_client;  // The descriptor that it last read a request from, since its loop's wait.
  Tick idle_ticks;  // That were left out of this turn.
  Tick nested_wait_ended_at;

  // A long wait that has yet to bring any work.
  internal::Gap gap;
  int gap_waits_left;

  Backlog backlog;
  RequestCopier requests;
  internal::Readiness readiness;
};
extern constinit DWELL_THREAD_LOCAL ThisThread this_thread;

// The frame of the open turn; null if there is none, or if the shim is busy on this thread.
DWELL_INLINE internal::OpenEvent* OpenTurn() noexcept {
  const bool open =
      this_thread.in_turn && this_thread.busy_at == 0 && this_thread.pid == MeasuredPid();
  return open && this_thread.slot != nullptr ? &this_thread.slot->outermost : nullptr;
}

DWELL_INLINE Tick TicksPerMs() noexcept {
  return internal::Peek(attachment.segment.header().ticks_per_ms);
}

DWELL_INLINE Tick ThresholdTicks() noexcept {
  return attachment.segment.header().settings.ThresholdTicks(this_thread.id);
}

// The fences keep the compiler from moving work out of its scope.
class Busy {
 public:
  DWELL_INLINE Busy() noexcept {
    this_thread.busy_at = reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa());
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  Busy(const Busy&) = delete;
  DWELL_INLINE ~Busy() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    this_thread.busy_at = 0;
  }
};

// These need the thread to be marked busy.

// Gives the thread its slot, if it can. False if its process is not to be measured.
bool JoinThread() noexcept;
void BeginTurn(Tick now) noexcept;
void EndTurn(Tick now) noexcept;
// Forgets the open turn, unmeasured.
void DiscardTurn() noexcept;

// For a thread that left the shim's code half way, by a longjmp or a cancellation.
void RepairThread() noexcept;

void WatchThreadExits() noexcept;
void ForgetParentsThread() noexcept;

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_THIS_THREAD_H_
