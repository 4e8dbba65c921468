#include "telemetry/record/this_thread.h"

#include <pthread.h>

#include <new>

#include "telemetry/record/extras.h"
#include "telemetry/record/frames.h"
#include "telemetry/record/run_services.h"
#include "telemetry/record/slots.h"
#include "telemetry/record/suspension.h"

namespace dwell::internal {

constinit Attachment attachment;
DWELL_THREAD_LOCAL std::intptr_t innermost = 0;
DWELL_THREAD_LOCAL ThisThread this_thread = {};

namespace {

constexpr unsigned kEventsBetweenRequests = 1000;

// A key's destructor runs after those of thread_local objects, so they can still record.
pthread_key_t exit_key;

void LeaveSlot() {
  DropLeftOpen();
  if (this_thread.segment == attachment.segment.load()) {
    if (const BorrowedServices services; services) services->CloseOwnCounters(*this_thread.slot);
  }
  ReleaseSlot(*this_thread.slot, kEmbeddedProcess);
  this_thread = {};
}

void OnThreadExit(void* /*slot*/) {
  if (this_thread.slot == nullptr) return;
  MarkBusy();
  // Not by `innermost`, which says nothing if a signal handler ended the thread inside dwell.
  for (std::size_t depth = kMaxNesting; depth-- > 0;) {
    OpenEvent* event = this_thread.segment->FrameOf(*this_thread.slot, depth);
    if (event != nullptr && event->seq.load() != 0) Abandon(*event);
  }
  LeaveSlot();
  SetInnermost(0);
}

}  // namespace

bool EnsureSlot(bool open) noexcept {
  const Segment* segment = attachment.segment.load();
  if (this_thread.slot != nullptr) {
    if (open || this_thread.segment == segment) return true;
    LeaveSlot();
  }
  if (this_thread.events_until_request > 0) {
    --this_thread.events_until_request;
    return false;
  }
  const BorrowedServices services;
  if (!services) return false;
  ThreadSlot* slot = ClaimSlot(*segment, kEmbeddedProcess, services->os().ThreadId());
  if (slot == nullptr) {
    this_thread.events_until_request = kEventsBetweenRequests;
    return false;
  }
  this_thread = {nullptr, segment->base(), slot, segment, 0};
  pthread_setspecific(exit_key, slot);
  return true;
}

OpenEvent* Abandon(OpenEvent& event) noexcept {
  // If another thread ended it, that one has counted it.
  if (event.orphaned_seq.load() != event.seq.load()) CountLoss(format::HealthCounter::kAbandoned);
  if ((event.extras & kIsStage) != 0) NoteStageEnd(event, std::max(Now(), event.began_at()));
  ClearExtras(event);
  ClearFrame(event);
  return this_thread.segment->FrameOf(*this_thread.slot, std::size_t{event.depth} - 1);
}

void CountLoss(format::HealthCounter counter) noexcept {
  if (const Segment* segment = attachment.segment.load())
    segment->header().processes[kEmbeddedProcess].Count(counter);
}

void CountReentry() noexcept { CountLoss(format::HealthCounter::kReentered); }

bool WatchThreadExits() noexcept { return pthread_key_create(&exit_key, OnThreadExit) == 0; }

void DetachInChild() noexcept {
  new (&attachment) Attachment();
  this_thread = {};
  innermost = 0;
}

}  // namespace dwell::internal
