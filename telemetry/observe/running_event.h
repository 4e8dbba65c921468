// Reads the events that are open on a thread. Safe from any thread, and it never allocates.

#ifndef DWELL_TELEMETRY_OBSERVE_RUNNING_EVENT_H_
#define DWELL_TELEMETRY_OBSERVE_RUNNING_EVENT_H_

#include <memory>
#include <optional>
#include <vector>

#include "telemetry/segment/segment.h"

namespace dwell::internal {

struct RunningEvent {
  std::size_t process = 0;
  int thread_index = 0;
  int tid = 0;
  std::uint64_t seq = 0;
  SeriesId id{};
  Tick begin = kNoTick;
  Tick age_ticks = 0;
  Tick own_age_ticks = 0;  // Less what slow events within it have answered for.
  Tick threshold_ticks = 0;
  std::size_t depth = 0;
  std::optional<Bucket> open_bucket;
  std::optional<Bucket> last_lap;
};

// One that is well on its way to its threshold, or past it.
struct OverdueEvent {
  RunningEvent event;
  bool is_news = false;  // It has not been listed in this state before.
};

// Empty if no event is open at this depth, or if it is a turn whose thread is parked and idle.
std::optional<RunningEvent> ReadRunningEvent(Segment segment, std::size_t thread_index,
                                             ThreadSlot& slot, std::size_t depth,
                                             Tick now) noexcept;

// Calls visit(depth, event), outermost first.
template <typename Visit>
void ForEachRunningEvent(Segment segment, std::size_t thread_index, ThreadSlot& slot, Tick now,
                         const Visit& visit) {
  if (slot.outermost.seq.load(std::memory_order_relaxed) == 0) return;
  for (std::size_t depth = 0; const std::optional<RunningEvent> event =
                                  ReadRunningEvent(segment, thread_index, slot, depth, now);
       ++depth) {
    visit(depth, *event);
  }
}

bool IsStillRunning(Segment segment, int thread_index, std::uint64_t seq) noexcept;

// Whether the event is still open, but has been found idle since it was read.
bool IsFoundIdle(Segment segment, const RunningEvent& event) noexcept;

// These two allocate, and give nothing if the event has ended.
std::unique_ptr<RequestBytes> ReadRequest(Segment segment, const RunningEvent& event);
std::vector<TagText> ReadTags(Segment segment, const RunningEvent& event);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OBSERVE_RUNNING_EVENT_H_
