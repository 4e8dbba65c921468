// What the shim of `dwell run` and its observer tell each other about one thread's event loop.
//
// From the return of the loop's wait to the next such wait, the thread is *away*. It may *park*
// meanwhile: on a futex, a condition, a nested wait or a blocking read. Whether that is idleness or
// a stall depends on whether anyone is kept waiting. The shim knows which requests it has read, and
// only the observer can see work that is ready, so each gives the other its half.
//
// Nobody waits, and every field stands alone: a reader that mixes two moments misjudges one look.

#ifndef DWELL_TELEMETRY_SEGMENT_LOOP_H_
#define DWELL_TELEMETRY_SEGMENT_LOOP_H_

#include <cstdint>

#include "dwell/clock.h"
#include "telemetry/segment/offset.h"
#include "telemetry/segment/relaxed.h"
#include "telemetry/segment/request_buffers.h"
#include "telemetry/segment/requests.h"

namespace dwell::internal {

// The latest run of turns that each left work waiting, once it has outlasted the threshold.
// preload/backlog_tracker.h says how that is known.
struct SharedBacklog {
  static constexpr std::size_t kBuckets = 16;

  Relaxed<std::uint64_t> first_seq;
  Relaxed<Tick> begin;
  Relaxed<Tick> end;  // Of its latest turn.
  Relaxed<std::uint64_t> turns;
  Relaxed<Tick> cost_ticks;
  Relaxed<std::uint64_t> series_id;
  Relaxed<Tick> bucket_ticks[kBuckets];  // By the bucket's index.
};

struct LoopState {
  static constexpr std::size_t kMaxDescriptors = 16;

  enum class Park : std::uint8_t {
    kNone,
    kRead,     // In a call that may or may not be sleeping.
    kCertain,  // In one that does nothing but wait.
  };

  // Whether a client, other than one that the thread is waiting for, is waiting for its answer.
  //
  // A handler may answer some turns after the request, as with asyncio. But some messages never get
  // an answer, so a request counts only for a second. Where threads share the loop, another may
  // have answered, so it counts only until the next wait.
  bool OwesAnswer(bool is_shared, Tick ticks_per_ms) const noexcept {
    const Tick away = away_since.get();
    return requests.AnySince(is_shared ? away : away - std::min(away, 1000 * ticks_per_ms),
                             park.get() != Park::kNone ? park_descriptor.get() : -1);
  }

  // When the observer found that this absence began to keep someone waiting; else kNoTick.
  Tick HarmedSince() const noexcept {
    const Tick since = harm_since.get();
    return since >= away_since.get() ? since : kNoTick;
  }

  // From when the open turn counts as running; kNoTick if it does not, at present.
  Tick CountsFrom(Tick turn_began_at) const noexcept {
    if (const Tick from = idle_from.get(); from != kNoTick && from >= turn_began_at)
      return idle_until.get();
    if (is_in_doubt.get() == 0) return turn_began_at;
    const Tick since = HarmedSince();
    return since == kNoTick || since > parked_at.get() ? since : turn_began_at;
  }

  // The shim writes these.

  Relaxed<std::uint32_t> id;  // The same for the threads of a process that share the loop; or 0.
  Relaxed<Tick> wait_began_at;
  Relaxed<Tick> away_since;  // kNoTick while the thread is in the loop's wait.

  Relaxed<Park> park;
  Relaxed<std::uint8_t> is_in_doubt;   // The park counts only if the observer finds harm.
  Relaxed<std::uint8_t> resumes;       // What the thread does after an idle park is a turn too.
  Relaxed<std::uint8_t> holds_events;  // The wait gave some, and no descriptor has been used since.
  Relaxed<std::int32_t> park_descriptor;
  Relaxed<Tick> parked_at;
  Requests requests;

  // What brings the loop work: its epoll descriptor, or those that its poll reads from.
  Relaxed<std::uint8_t> is_epoll;
  Relaxed<std::uint8_t>
      has_signalfd;  // In its process. Then no other may poll its epoll descriptor.
  Relaxed<std::uint8_t> has_more_descriptors;  // Than there is room for.
  Relaxed<std::uint8_t> descriptor_count;
  Relaxed<std::int32_t> descriptors[kMaxDescriptors];

  SharedBacklog backlog;
  SharedOffset<RequestBuffers> buffers;  // None until it has read from a client.

  // The observer writes these.

  alignas(64) Relaxed<Tick> harm_since;
  Relaxed<Tick> settled_park;  // As `parked_at`, for a park that can no longer come to harm.

  // For a park that the shim cannot be sure of, or cannot see. The thread was idle from the first
  // until the second, or else until now. The shim clears the first as it acts on them.
  Relaxed<Tick> idle_from;
  Relaxed<Tick> idle_until;
  // The thread is in the loop's wait but cannot run, and it was not work that woke it. The observer
  // then watches for work, and notes when that came.
  Relaxed<std::uint8_t> is_held;
  Relaxed<Tick> work_came_at;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_LOOP_H_
