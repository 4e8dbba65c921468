// The way of one event to the reporter, once it has passed its resource's trigger.

#ifndef DWELL_TELEMETRY_RECORD_OVERRUN_H_
#define DWELL_TELEMETRY_RECORD_OVERRUN_H_

#include "telemetry/record/recorder.h"

namespace dwell::internal {

class Overrun {
 public:
  Overrun(Recorder& recorder, OpenEvent& event, const PastEvent& past) noexcept
      : recorder_(recorder), event_(event), past_(past) {
    end_ = {};
  }

  // Whether the host gave most of the event's time afterwards, so that it may have passed anywhere.
  static bool IsHandedIn(const OpenEvent& event, const PastEvent& past) noexcept {
    return event.backdated_ticks > past.cost_ticks / 2;
  }

  // The time of the events nested in it that were slow. One stall is charged to the innermost
  // alone.
  static Tick ChargedTicks(const OpenEvent& event) noexcept {
    const Tick earlier_ticks = event.was_suspended() ? event.more.earlier.charged_ticks : 0;
    return std::min(earlier_ticks + Peek(event.charged_ticks) - event.backdated_ticks,
                    event.nested_ticks);
  }

  // Hands over whatever records the event needs, or counts their loss. Returns whether it was slow.
  bool Capture() noexcept;

 private:
  using Items = std::uint16_t[CaptureHead::kSectionCount];

  Tick delay_ticks() const noexcept {
    return event_.ready_at == kNoTick ? 0 : past_.begin - event_.ready_at;
  }

  // Of the late events in one wave, only some do.
  bool GetsRecord() noexcept;
  void OfferSlow() noexcept;
  void OfferProfile() noexcept;
  void Lose(std::atomic<std::uint64_t> LossCounts::*count) noexcept;
  void ReadEnd() noexcept;
  // The most that each section needs. Returns the most that the capture does.
  std::size_t Measure(bool slow, Items& items) const noexcept;
  // Returns the size that it came to.
  std::size_t Write(const Items& items, char* bytes) const noexcept;
  void WriteHead(CaptureHead& head) const noexcept;
  void WriteExtras(CaptureHead& head) const noexcept;
  // Whether it was suspended, and ran for longer before than since.
  bool HadLongerRun() const noexcept {
    return event_.was_suspended() &&
           event_.more.earlier.longest.event.cost_ticks > past_.end() - event_.began_at();
  }

  Recorder& recorder_;
  OpenEvent& event_;
  const PastEvent& past_;
  Tick threshold_ticks_ = 0;
  bool only_late_ = false;
  bool tried_end_ = false;
  Reading& end_ = recorder_.slot_.own.end;
};

// Counts an event that gets no record. `slot` may be null.
void CountLostEvent(Segment segment, std::size_t process, ThreadSlot* slot, SeriesId id,
                    std::atomic<std::uint64_t> LossCounts::*count) noexcept;

// Hands over a slow event that had no frame, and so has no buckets and no readings.
void CaptureSlotless(Segment segment, std::size_t process, int tid, const PastEvent& event,
                     Tick ready_at) noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_OVERRUN_H_
