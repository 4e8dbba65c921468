#include "telemetry/record/slotless_events.h"

#include <cstring>

#include "telemetry/record/overrun.h"
#include "telemetry/record/run_services.h"
#include "telemetry/record/this_thread.h"

namespace dwell::internal {
namespace {

struct SlotlessEvent {
  std::uint64_t seq;
  SeriesId id;
  Tick ready_at;
  Tick begin;
};

// Their tickets all name this frame. It is never the innermost, so nothing is ever added to it.
constinit Frame no_frame = {};

// Numbers are unique in the process, since these events share one thread index in the log.
constinit std::atomic<std::uint64_t> last_slotless_seq{0};

// Small, since a library that is loaded late has little static thread storage.
DWELL_THREAD_LOCAL SlotlessEvent slotless_events[2];

}  // namespace

Ticket BeginSlotless(SeriesId id, Tick ready_at, Tick began_at) noexcept {
  CountLoss(format::HealthCounter::kUnrecorded);
  const std::uint64_t seq = last_slotless_seq.fetch_add(1, std::memory_order_relaxed) + 1;
  slotless_events[slotless_events[0].seq == 0 ? 0 : 1] = {seq, id, ready_at, began_at};
  return {&no_frame, seq};
}

bool IsSlotless(Ticket ticket) noexcept { return ticket.frame == &no_frame; }

void EndSlotless(Ticket ticket, Tick ended_at) noexcept {
  SlotlessEvent& open = slotless_events[slotless_events[0].seq == ticket.seq ? 0 : 1];
  const Segment* segment = attachment.segment.load();
  if (open.seq != ticket.seq || segment == nullptr) return;
  open.seq = 0;
  SegmentHeader& header = segment->header();
  const Tick threshold_ticks = header.settings.ThresholdTicks(open.id);
  if (ended_at < open.begin ||
      ended_at - (open.ready_at != kNoTick ? open.ready_at : open.begin) <= threshold_ticks)
    return;
  const BorrowedServices run;
  if (!run) return;
  if (open.ready_at != kNoTick && run->IsForeignStamp(open.ready_at, open.begin - open.ready_at)) {
    CountLoss(format::HealthCounter::kClockAnomalies);
    open.ready_at = kNoTick;
    if (ended_at - open.begin <= threshold_ticks) return;
  }

  CaptureSlotless(*segment, kEmbeddedProcess, run->os().ThreadId(),
                  {ticket.seq, open.begin, ended_at - open.begin, open.id}, open.ready_at);
  header.doorbell.WakeIfParked(ended_at);
}

}  // namespace dwell::internal
