// Recording. This header includes nothing from a third party.
//
// Nothing here blocks, throws or changes errno. A fast event touches only its own thread's memory.
// An Event and its Costs belong to the thread that made them, and end in reverse order; one that
// does not is dropped and counted in Health. Only Suspend and Resume take an event elsewhere. A
// signal handler may record too; where it has interrupted dwell itself, what it records is dropped
// and counted.

#ifndef DWELL_EVENT_H_
#define DWELL_EVENT_H_

#ifdef DWELL_DISABLE
#pragma GCC system_header  // The empty bodies leave their parameters unused.
#endif

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "dwell/clock.h"
#include "dwell/flow.h"
#include "dwell/internal/frame.h"
#include "dwell/internal/label.h"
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
DWELL_API Ticket BeginOffStack(ProfileManager& profile, EventType type, Tick ready_at,
                               Site site) noexcept DWELL_IF_DISABLED({});
DWELL_API void End(Ticket ticket, Tick ended_at) noexcept DWELL_IF_DISABLED();
// These two end it now. The first is for the thread's innermost event, on the CPU's ticks.
DWELL_API void EndInnermost(Ticket ticket) noexcept DWELL_IF_DISABLED();
DWELL_API void EndOther(Ticket ticket) noexcept DWELL_IF_DISABLED();
DWELL_API void AddTag(Ticket ticket, std::string_view key, std::string_view value) noexcept
    DWELL_IF_DISABLED();
DWELL_API void AddCost(Ticket ticket, Bucket bucket, Tick ticks, Site site) noexcept
    DWELL_IF_DISABLED();
DWELL_API void AddSpan(Ticket ticket, SpanType span, Tick began_at) noexcept DWELL_IF_DISABLED();

DWELL_API void AddNumberTag(Ticket ticket, std::string_view key, std::uint64_t value,
                            bool is_negative) noexcept DWELL_IF_DISABLED();
DWELL_API void SetType(Ticket ticket, EventType type) noexcept DWELL_IF_DISABLED();
DWELL_API void SetReadyAt(Ticket ticket, Tick ready_at) noexcept DWELL_IF_DISABLED();
DWELL_API void SetKey(Ticket ticket, KeyType type, std::string_view name) noexcept
    DWELL_IF_DISABLED();
DWELL_API void EndLabelledCost(OpenCost cost, Site site, CostLabel label) noexcept
    DWELL_IF_DISABLED();

// These two return the event's new ticket.
DWELL_API Ticket Suspend(Ticket ticket, Bucket bucket, Site site) noexcept DWELL_IF_DISABLED({});
DWELL_API Ticket Resume(Ticket ticket) noexcept DWELL_IF_DISABLED({});

// These two are for a flow that is not empty. The first closes its open stage, if it has one.
DWELL_API Tick ReadyAtOf(FlowState& flow) noexcept DWELL_IF_DISABLED(kNoTick);
DWELL_API void Join(Ticket ticket, FlowState& flow) noexcept DWELL_IF_DISABLED();

DWELL_INLINE void AddTag(Ticket ticket, std::string_view key, std::integral auto value) noexcept {
  AddNumberTag(ticket, key, static_cast<std::uint64_t>(value), !(value > 0));
}

DWELL_INLINE void EndNow(Ticket ticket) noexcept {
  DWELL_LIKELY(innermost == ticket.word()) ? EndInnermost(ticket) : EndOther(ticket);
}

}  // namespace internal

// One turn of work on one thread, from construction to End or destruction. Events nest.
class Event {
 public:
  // `ready_at` is when the work became ready, from Now() on any thread. Without it the delay is
  // unknown. A temporary would end at once, so the compiler warns of one.
  [[nodiscard]] DWELL_INLINE Event(ProfileManager& profile, EventType type, Tick ready_at = kNoTick,
                                   internal::Site site = internal::Site::WithSignature()) noexcept {
    if (IsOn(profile)) Begin(profile, type, ready_at, site);
  }

  // A stage of `flow`. It has been ready since the flow's last stage, unless that named a Wait.
  [[nodiscard]] DWELL_INLINE Event(ProfileManager& profile, EventType type, Flow& flow,
                                   internal::Site site = internal::Site::WithSignature()) noexcept {
    if (IsOn(profile))
      Begin(profile, type, flow.recording() ? internal::ReadyAtOf(flow.state_) : kNoTick, site);
    Join(flow);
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
  DWELL_INLINE void Tag(std::string_view key, std::integral auto value) noexcept {
    if (recording()) internal::AddTag(ticket_, key, value);
  }

  // Adds its cost to the statistics of this key, such as one topic. An event has one key of each
  // type, and its record has them as tags.
  DWELL_INLINE void Key(KeyType type, std::string_view name) noexcept {
    if (recording()) internal::SetKey(ticket_, type, name);
  }

  // For a host that learns these only after it has begun.
  DWELL_INLINE void SetType(EventType type) noexcept {
    if (recording()) internal::SetType(ticket_, type);
  }
  DWELL_INLINE void SetReadyAt(Tick ready_at) noexcept {
    if (recording()) internal::SetReadyAt(ticket_, ready_at);
  }

  // Makes the whole event a stage of `flow`. A batch joins any number.
  DWELL_INLINE void Join(Flow& flow) noexcept {
    if (internal::kCompiledIn && flow.recording()) internal::Join(ticket_, flow.state_);
  }

  // Takes the event off its thread, as before a co_await. The time until Resume goes to `bucket`.
  // Meanwhile only Resume and End do anything. Costs and events within it must have ended.
  DWELL_INLINE void Suspend(Bucket bucket, internal::Site site = internal::Site::Here()) noexcept {
    if (recording()) ticket_ = internal::Suspend(ticket_, bucket, site);
  }
  // Puts it on the calling thread, which may be any.
  DWELL_INLINE void Resume() noexcept {
    if (recording()) ticket_ = internal::Resume(ticket_);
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

  DWELL_INLINE void Begin(ProfileManager& profile, EventType type, Tick ready_at,
                          const internal::Site& site) noexcept {
    ticket_ = internal::IsOffStack(this) ? internal::BeginOffStack(profile, type, ready_at, site)
                                         : internal::Begin(profile, type, ready_at);
  }

  // Without a mutable member, GCC keeps a const object in memory and not in registers.
  mutable internal::Ticket ticket_;
};

// These are the same as the methods, for the thread's innermost event. They work at any call depth.
DWELL_INLINE void Tag(std::string_view key, std::string_view value) noexcept {
  if constexpr (internal::kCompiledIn) {
    if (const internal::Ticket ticket = internal::InnermostTicket(); ticket.frame != nullptr)
      internal::AddTag(ticket, key, value);
  }
}
DWELL_INLINE void Tag(std::string_view key, std::integral auto value) noexcept {
  if constexpr (internal::kCompiledIn) {
    if (const internal::Ticket ticket = internal::InnermostTicket(); ticket.frame != nullptr)
      internal::AddTag(ticket, key, value);
  }
}
DWELL_INLINE void Count(Counter counter, std::int64_t amount = 1) noexcept {
  if constexpr (internal::kCompiledIn) {
    if (const internal::Ticket ticket = internal::InnermostTicket(); ticket.frame != nullptr)
      internal::AddCount(ticket, counter, amount);
  }
}
DWELL_INLINE void Key(KeyType type, std::string_view name) noexcept {
  if constexpr (internal::kCompiledIn) {
    if (const internal::Ticket ticket = internal::InnermostTicket(); ticket.frame != nullptr)
      internal::SetKey(ticket, type, name);
  }
}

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

  // A record keeps the label of the bucket's longest use, such as the id of one message in a batch.
  // A text is copied, and cut at 40 bytes.
  [[nodiscard]] DWELL_INLINE Cost(Bucket bucket, std::string_view label,
                                  internal::Site site = internal::Site::Here()) noexcept
      : Cost(bucket, site) {
    if (internal::kCompiledIn && cost_.ticket.frame != nullptr)
      label_ = internal::CostLabel::Of(label);
  }
  [[nodiscard]] DWELL_INLINE Cost(Bucket bucket, std::integral auto label,
                                  internal::Site site = internal::Site::Here()) noexcept
      : Cost(bucket, site) {
    label_ = internal::CostLabel::Of(label);
  }

  Cost(const Cost&) = delete;
  Cost& operator=(const Cost&) = delete;

  DWELL_INLINE ~Cost() {
    if constexpr (internal::kCompiledIn) {
      label_.kind == internal::CostLabel::kNone ? internal::EndCost(cost_, site_)
                                                : internal::EndLabelledCost(cost_, site_, label_);
    }
  }

 private:
  internal::Site site_;
  internal::CostLabel label_ = {};
  mutable internal::OpenCost cost_;  // Mutable for the same reason as in Event.
};

}  // namespace dwell

#endif  // DWELL_EVENT_H_
