// The steps within an event, for the C++ and the C API alike: a cost, a lap and a count.
//
// One word for each thread, `innermost`, says which event is open and which clock times it, so the
// test for an open event also chooses the clock:
//
//   0          no event is open
//   positive   the address of the innermost frame, which is on the CPU's ticks
//   kBusy      dwell is changing this thread's state
//   otherwise  the complement of that address, for a frame on another clock
//
// Only a signal handler can find kBusy. What it records then is dropped and counted.

#ifndef DWELL_INTERNAL_STEPS_H_
#define DWELL_INTERNAL_STEPS_H_

#ifdef DWELL_DISABLE
#pragma GCC system_header  // The empty bodies leave their parameters unused.
#endif

#include <atomic>
#include <cstdint>

#include "dwell/clock.h"
#include "dwell/internal/frame.h"
#include "dwell/internal/linkage.h"
#include "dwell/names.h"

namespace dwell::internal {

inline constexpr std::intptr_t kBusy = -1;

DWELL_EXPORT extern DWELL_THREAD_LOCAL std::intptr_t innermost;

// The fences keep the compiler from moving the work between these two out of them.
DWELL_INLINE void MarkBusy() noexcept {
  innermost = kBusy;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}
DWELL_INLINE void SetInnermost(std::intptr_t word) noexcept {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  innermost = word;
}

DWELL_API void CountReentry() noexcept DWELL_IF_DISABLED();

// Names one event for as long as it is open.
struct Ticket {
  DWELL_INLINE std::intptr_t word() const noexcept {
    return reinterpret_cast<std::intptr_t>(frame);
  }

  Frame* frame = nullptr;
  std::uint64_t seq = 0;
};

DWELL_API bool IsOpenHere(Ticket ticket) noexcept DWELL_IF_DISABLED(false);

// The same, and quicker for the innermost event. The ticket is not empty.
DWELL_INLINE bool IsOpen(Ticket ticket) noexcept {
  return DWELL_LIKELY(innermost == ticket.word()) ? ticket.frame->Holds(ticket.seq)
                                                  : IsOpenHere(ticket);
}

// Empty if the thread has no open event.
DWELL_INLINE Ticket InnermostTicket() noexcept {
  const std::intptr_t word = innermost;
  if (word == kBusy) CountReentry();
  if (word == 0 || word == kBusy) return {};
  auto* frame = reinterpret_cast<Frame*>(word > 0 ? word : ~word);
  return {frame, frame->seq.load(std::memory_order_relaxed)};
}

// These tools keep all kinds of local variable elsewhere.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_HWADDRESS__)
#define DWELL_MOVES_LOCALS
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(hwaddress_sanitizer) || \
    __has_feature(safe_stack)
#define DWELL_MOVES_LOCALS
#endif
#endif

// Whether a local variable lies elsewhere than in its function's part of the stack, as a
// coroutine's do. Where GCC knows that it does not, this costs nothing.
DWELL_INLINE bool IsOffStack(const void* object) noexcept {
  std::uintptr_t stack_pointer = 0;
#ifdef DWELL_MOVES_LOCALS
  return false;
#elif !defined(__clang__)
  if (__builtin_object_size(object, 0) != SIZE_MAX) return false;
#endif
#if defined(__x86_64__)
  asm volatile("mov %%rsp, %0" : "=r"(stack_pointer));
#elif defined(__aarch64__)
  asm volatile("mov %0, sp" : "=r"(stack_pointer));
#endif
  constexpr std::uintptr_t kLargestFrameBytes = 256 << 10;
  return DWELL_UNLIKELY(stack_pointer != 0 &&
                        reinterpret_cast<std::uintptr_t>(object) - stack_pointer >
                            kLargestFrameBytes);
}

// If the event is the calling thread's innermost, calls step(now) with the thread marked busy.
template <typename Step>
DWELL_INLINE void InInnermost(Ticket ticket, const Step& step) noexcept {
  const std::intptr_t word = innermost;
  Tick now = 0;
  if (DWELL_LIKELY(word == ticket.word())) {
    MarkBusy();
    now = ReadCpuTicks();
  } else if (word == ~ticket.word()) {
    MarkBusy();
    now = ReadOtherClock();
  } else {
    return word == kBusy ? CountReentry() : void();
  }
  if (ticket.frame->Holds(ticket.seq)) step(now);
  SetInnermost(word);
}

// A cost that has begun. Its ticket is empty if no event was open.
struct OpenCost {
  Ticket ticket;
  std::uint32_t bucket = 0;
  std::uint32_t outer_bucket = 0;
  Tick unclaimed_ticks = 0;
};

DWELL_INLINE OpenCost EnterCost(Frame& frame, Bucket bucket, Tick now) noexcept {
  const OpenCost cost{{&frame, frame.seq.load(std::memory_order_relaxed)},
                      static_cast<std::uint32_t>(bucket),
                      frame.open_cost.load(std::memory_order_relaxed),
                      now - frame.cursor};
  frame.open_cost.store(cost.bucket, std::memory_order_relaxed);
  return cost;
}

DWELL_INLINE void LeaveCost(const OpenCost& cost, const Site& site, Tick now) noexcept {
  cost.ticket.frame->open_cost.store(cost.outer_bucket, std::memory_order_relaxed);
  cost.ticket.frame->Claim(cost.bucket, now - cost.unclaimed_ticks, site);
}

// The same two, for the calling thread's innermost event.
DWELL_INLINE OpenCost BeginCost(Bucket bucket) noexcept {
  const std::intptr_t word = innermost;
  // Without the mark, a handler's event just after the clock was read would be counted twice.
  if (DWELL_LIKELY(word > 0)) {
    MarkBusy();
    const OpenCost cost = EnterCost(*reinterpret_cast<Frame*>(word), bucket, ReadCpuTicks());
    SetInnermost(word);
    return cost;
  }
  if (DWELL_LIKELY(word == 0)) return {};
  if (word != kBusy) {
    MarkBusy();
    const OpenCost cost = EnterCost(*reinterpret_cast<Frame*>(~word), bucket, ReadOtherClock());
    SetInnermost(word);
    return cost;
  }
  CountReentry();
  return {};
}

DWELL_INLINE void EndCost(const OpenCost& cost, const Site& site) noexcept {
  if (cost.ticket.frame == nullptr) return;
  InInnermost(
      cost.ticket, [&](Tick now) __attribute__((always_inline)) { LeaveCost(cost, site, now); });
}

DWELL_INLINE void AddLap(Ticket ticket, Bucket bucket, const Site& site) noexcept {
  InInnermost(
      ticket, [&](Tick now) __attribute__((always_inline)) {
        ticket.frame->last_lap.store(static_cast<std::uint32_t>(bucket), std::memory_order_relaxed);
        ticket.frame->Claim(static_cast<std::uint32_t>(bucket), now, site);
      });
}

DWELL_INLINE void AddCount(Ticket ticket, Counter counter, std::int64_t amount) noexcept {
  Frame& frame = *ticket.frame;
  if (!IsOpen(ticket)) return;
  const auto index = static_cast<unsigned>(counter);
  frame.used_counters |= std::uint64_t{1} << index;
  __builtin_add_overflow(frame.counts[index], amount, &frame.counts[index]);
}

}  // namespace dwell::internal

#endif  // DWELL_INTERNAL_STEPS_H_
