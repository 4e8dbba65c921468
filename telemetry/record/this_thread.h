// What an embedded host's threads know of dwell: the process's attachment to a segment, and each
// thread's place in it.

#ifndef DWELL_TELEMETRY_RECORD_THIS_THREAD_H_
#define DWELL_TELEMETRY_RECORD_THIS_THREAD_H_

#include <atomic>

#include "dwell/event.h"
#include "telemetry/segment/segment.h"

namespace dwell::internal {

class RunServices;

// An embedded host is the only process in its segment.
inline constexpr std::size_t kEmbeddedProcess = 0;

// Start sets it, and the child of a fork begins with a new one.
struct Attachment {
  std::atomic<const Segment*> segment{nullptr};  // It stays after Stop, and is never unmapped.
  std::atomic<RunServices*> services{nullptr};   // Null between runs.
  std::atomic<Tick> oldest_stamp{0};  // An earlier one is from the clock that Start replaced.
  std::atomic<int> borrowers{0};      // The threads that may be using `services`.
};
extern Attachment attachment;

struct ThisThread {
  // The same as `slot`, but only while its events are on the CPU's ticks.
  ThreadSlot* slot_on_cpu_ticks;
  char* segment_base;
  ThreadSlot* slot;
  const Segment* segment;
  // A thread that was refused a slot asks again only after this many events.
  unsigned events_until_request;
};
extern DWELL_THREAD_LOCAL ThisThread this_thread;

inline OpenEvent* EventOf(std::intptr_t word) noexcept {
  return static_cast<OpenEvent*>(reinterpret_cast<Frame*>(word < 0 ? ~word : word));
}

// The value of `innermost` for this thread's event, or for none.
inline std::intptr_t WordOf(OpenEvent* event) noexcept {
  const auto word = reinterpret_cast<std::intptr_t>(static_cast<Frame*>(event));
  return event == nullptr || this_thread.slot_on_cpu_ticks != nullptr ? word : ~word;
}

// Calls step(open) with the thread marked busy, where `open` is its innermost event or null. A
// signal handler that has interrupted dwell gets no further than this.
template <typename Step>
DWELL_INLINE void WhileBusy(const Step& step) {
  const std::intptr_t word = innermost;
  if (DWELL_UNLIKELY(word == kBusy)) return CountReentry();
  MarkBusy();
  step(EventOf(word));
  SetInnermost(word);
}

inline bool IsRunning() noexcept {
  const Segment* segment = attachment.segment.load();
  return segment != nullptr && segment->header().run_number.load() != 0;
}

inline bool IsOwn(const OpenEvent& event) noexcept {
  return this_thread.slot != nullptr &&
         this_thread.segment->FrameOf(*this_thread.slot, event.depth) == &event;
}

// Of the function that this is inlined into, as it was before the call.
DWELL_INLINE std::uintptr_t StackPointerOfCaller() noexcept {
  return reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa());
}

// Gives the thread a slot in the attached segment, unless it has one. False past the limits. A
// thread leaves an earlier segment only when none of its events is `open`.
bool EnsureSlot(bool open) noexcept;

// Closes the innermost open event without measuring it, and returns its parent.
OpenEvent* Abandon(OpenEvent& event) noexcept;

__attribute__((cold)) void CountLoss(format::HealthCounter counter) noexcept;

// Call once before any thread records. False if the process has no thread-specific key left.
bool WatchThreadExits() noexcept;
void DetachInChild() noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_THIS_THREAD_H_
