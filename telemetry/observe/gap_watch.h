// Looks through the gaps that one thread has noted, for those in which it was kept from running.
// For the scanner; it never allocates.

#ifndef DWELL_TELEMETRY_OBSERVE_GAP_WATCH_H_
#define DWELL_TELEMETRY_OBSERVE_GAP_WATCH_H_

#include "telemetry/observe/baselines.h"
#include "telemetry/observe/bounded_queue.h"
#include "telemetry/observe/pause_detector.h"

namespace dwell::internal {

// An event that its thread took for a fast one, but that came after such a gap.
struct HeldEvent {
  std::size_t process = 0;
  int thread_index = 0;
  int tid = 0;
  std::uint64_t scan_round = 0;
  PastEvent event{};
  Gap gap{};
  Tick threshold_ticks = 0;
  Hold hold;
};

using HeldEvents = BoundedQueue<HeldEvent, 128>;

// As HoldAtEndOf, with what the observer knows of pauses.
Hold HoldBefore(Gap gap, std::span<const Reading> readings, const PauseDetector& pauses,
                TickRate rate) noexcept;

class GapWatch {
 public:
  // Passes over the gaps of an earlier thread or run.
  void Begin(const ThreadSlot& slot) noexcept { seen_ = slot.gaps.count(); }

  // For just after a reading of the thread. `thread` has the members up to `scan_round`. Returns
  // whether it found any.
  bool Look(const HeldEvent& thread, const ThreadSlot& slot, Segment segment,
            const Baselines& baselines, const PauseDetector& pauses, TickRate rate,
            HeldEvents& found) noexcept;

 private:
  std::uint64_t seen_ = 0;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OBSERVE_GAP_WATCH_H_
