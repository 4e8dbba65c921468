// The full path: all that an event can need at its begin and its end. The library's fast path
// leaves the rare cases to it, and the shim takes it always.

#ifndef DWELL_TELEMETRY_RECORD_RECORDER_H_
#define DWELL_TELEMETRY_RECORD_RECORDER_H_

#include "telemetry/record/thread_services.h"
#include "telemetry/segment/segment.h"

namespace dwell::internal {

// A short-lived view of the calling thread's slot.
class Recorder {
 public:
  Recorder(Segment segment, ThreadSlot& slot, std::size_t process,
           ThreadServices& services) noexcept
      : segment_(segment), slot_(slot), process_(process), services_(services) {}

  // For when ThreadSlot::IsCheckDue. Takes a baseline if the thread has to, and may.
  // `open` is its innermost open event, or null.
  void Check(std::size_t resource, OpenEvent* open, bool woke_scanner) noexcept;

  // Measures the event and closes its frame. It must be the innermost. Returns whether it was slow.
  bool End(OpenEvent& event, Tick ended_at) noexcept;

  // For the innermost event, as it is suspended. Unless `is_known`, it may have stopped running
  // earlier. It is in suspension.cc, which the shim does without.
  void EndRun(OpenEvent& event, Tick ended_at, bool is_known) noexcept;

 private:
  friend class Overrun;

  SegmentHeader& header() const noexcept { return segment_.header(); }
  void Count(format::HealthCounter counter) const noexcept {
    header().processes[process_].Count(counter);
  }
  OpenEvent* ParentOf(const OpenEvent& event) const noexcept {
    return segment_.FrameOf(slot_, std::size_t{event.depth} - 1);
  }

  void ForgetEarlierRun() noexcept;
  // Reads the thread's usage, if its budget allows.
  bool Read(ThreadServices::Edge edge, std::size_t resource, Tick event_ticks,
            Reading& reading) noexcept;
  // Makes the reading the baseline. The events from `open` outwards keep the one they began under.
  void Adopt(const Reading& reading, OpenEvent* open, bool usual) noexcept;

  const Segment segment_;
  ThreadSlot& slot_;
  const std::size_t process_;
  ThreadServices& services_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_RECORDER_H_
