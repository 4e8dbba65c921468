// Recording. This header includes nothing from a third party.
//
// Nothing here blocks, throws or changes errno. A fast event touches only its own thread's memory.
// An Event and its Costs belong to the thread that made them, and end in reverse order; one that
// does not is dropped and counted in Health. A signal handler may record too; where it has
// interrupted dwell itself, what it records is dropped and counted.

#ifndef DWELL_EVENT_H_
#define DWELL_EVENT_H_

#ifdef DWELL_DISABLE
#pragma GCC system_header  // The empty bodies leave their parameters unused.
#endif

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "dwell/clock.h"
#include "dwell/internal/frame.h"
#include "dwell/internal/linkage.h"
#include "dwell/internal/steps.h"
#include "dwell/names.h"
#include "dwell/profile_manager.h"

namespace dwell {

inline constexpr std::size_t kMaxNesting = 8;
inline constexpr std::size_t kMaxTags = 8;
inline constexpr std::size_t kMaxTagKeyBytes = 31;
inline constexpr std::size_t kMaxTagValueBytes = 95;
inline constexpr std::size_t kMaxMarkBytes = 240;

// Notes a moment in the log and on the timeline, such as "leader changed". The text is copied, and
// cut to its limit. Marks have a rate limit of their own.
DWELL_API void Mark(std::string_view text) noexcept DWELL_IF_DISABLED();

namespace internal {

DWELL_API Ticket Begin(ProfileManager& profile, EventType type, Tick ready_at) noexcept
    DWELL_IF_DISABLED({});
DWELL_API Ticket BeginAt(ProfileManager& profile, EventType type, Tick ready_at,
                         Tick began_at) noexcept DWELL_IF_DISABLED({});
DWELL_API void End(Ticket ticket, Tick ended_at) noexcept DWELL_IF_DISABLED();
// These two end it now. The first is for the thread's innermost event, on the CPU's ticks.
DWELL_API void EndInnermost(Ticket ticket) noexcept DWELL_IF_DISABLED();
DWELL_API void EndOther(Ticket ticket) noexcept DWELL_IF_DISABLED();
DWELL_API void AddTag(Ticket ticket, std::string_view key, std::string_view value) noexcept
    DWELL_IF_DISABLED();
DWELL_API void AddCost(Ticket ticket, Bucket bucket, Tick ticks, Site site) noexcept
    DWELL_IF_DISABLED();
DWELL_API void AddSpan(Ticket ticket, SpanType span, Tick began_at) noexcept DWELL_IF_DISABLED();

DWELL_INLINE void EndNow(Ticket ticket) noexcept {
  DWELL_LIKELY(innermost == ticket.word()) ? EndInnermost(ticket) : EndOther(ticket);
}

}  // namespace internal

// One turn of work on one thread, from construction to End or destruction. Events nest.
class Event {
 public:
  // `ready_at` is when the work became ready, from Now() on any thread. Without it the delay is
  // unknown. A temporary would end at once, so the compiler warns of one.
  [[nodiscard]] DWELL_INLINE Event(ProfileManager& profile, EventType type,
                                   Tick ready_at = kNoTick) noexcept {
    if (IsOn(profile)) ticket_ = internal::Begin(profile, type, ready_at);
  }

  // For a host that has timed the work itself. See also AddCost and End(ended_at).
  [[nodiscard]] Event(ProfileManager& profile, EventType type, Tick ready_at,
                      Tick began_at) noexcept {
    if (IsOn(profile)) ticket_ = internal::BeginAt(profile, type, ready_at, began_at);
  }

  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  DWELL_INLINE ~Event() { End(); }

  // Ends the event before its scope does. Later calls on it do nothing.
  DWELL_INLINE void End() noexcept {
    // Here and below, kCompiledIn keeps an unoptimised build from referring to the library.
    if (internal::kCompiledIn && recording()) internal::EndNow(ticket_);
    ticket_.frame = nullptr;
  }
  DWELL_INLINE void End(Tick ended_at) noexcept {
    if (recording()) internal::End(ticket_, ended_at);
    ticket_.frame = nullptr;
  }

  // False when the resource was off. Use it to skip building a tag.
  DWELL_INLINE bool recording() const noexcept {
    return internal::kCompiledIn && ticket_.frame != nullptr;
  }

  // Gives `bucket` the time since the begin or the last lap, less the Costs and events within it.
  DWELL_INLINE void Lap(Bucket bucket, internal::Site site = internal::Site::Here()) noexcept {
    if (internal::kCompiledIn && recording()) internal::AddLap(ticket_, bucket, site);
  }

  // Gives `bucket` ticks that the host measured within this event.
  void AddCost(Bucket bucket, Tick ticks, internal::Site site = internal::Site::Here()) noexcept {
    if (recording()) internal::AddCost(ticket_, bucket, ticks, site);
  }

  DWELL_INLINE void Count(Counter counter, std::int64_t amount = 1) noexcept {
    if (internal::kCompiledIn && recording()) internal::AddCount(ticket_, counter, amount);
  }

  // Copies both, cut to their limits. The same key again replaces its value.
  DWELL_INLINE void Tag(std::string_view key, std::string_view value) noexcept {
    if (recording()) internal::AddTag(ticket_, key, value);
  }

  // Ends a span now that began at `began_at`, in any earlier event on any thread. Its statistics
  // are listed under this event's type.
  DWELL_INLINE void EndSpan(SpanType span, Tick began_at) noexcept {
    if (recording()) internal::AddSpan(ticket_, span, began_at);
  }

 private:
  DWELL_INLINE static bool IsOn(const ProfileManager& profile) noexcept {
    return internal::kCompiledIn && profile.mode() != Mode::kOff;
  }

  // Without a mutable member, GCC keeps a const object in memory and not in registers.
  mutable internal::Ticket ticket_;
};

// Gives `bucket` the time of a scope, less the Costs and events within it. It works at any call
// depth. It does nothing outside an event, or if it outlives the event that it began in.
class Cost {
 public:
  // A temporary would end at once, so the compiler warns of one.
  [[nodiscard]] DWELL_INLINE explicit Cost(Bucket bucket,
                                           internal::Site site = internal::Site::Here()) noexcept
      : site_(site) {
    if constexpr (internal::kCompiledIn) cost_ = internal::BeginCost(bucket);
  }

  Cost(const Cost&) = delete;
  Cost& operator=(const Cost&) = delete;

  DWELL_INLINE ~Cost() {
    if constexpr (internal::kCompiledIn) internal::EndCost(cost_, site_);
  }

 private:
  internal::Site site_;
  mutable internal::OpenCost cost_;  // Mutable for the same reason as in Event.
};

}  // namespace dwell

#endif  // DWELL_EVENT_H_
