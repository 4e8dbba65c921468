// A flow follows one message through the events that work on it, on any threads.
//
// Nothing here allocates, blocks, throws or changes errno. A flow is for one thread at a time, like
// the message that it is in. No event ever refers to a flow, so a message can be handed on, by
// value or by pointer, while the event that worked on it is still open.

#ifndef DWELL_FLOW_H_
#define DWELL_FLOW_H_

#ifdef DWELL_DISABLE
#pragma GCC system_header  // The empty bodies leave their parameters unused.
#endif

#include <atomic>
#include <cstdint>
#include <string_view>

#include "dwell/clock.h"
#include "dwell/internal/flow_state.h"
#include "dwell/internal/linkage.h"
#include "dwell/names.h"

namespace dwell {
namespace internal {

DWELL_EXPORT extern std::atomic<bool> any_resource_is_on;

// These are for a flow that is not empty. The first also needs an open stage.
DWELL_API void CloseStage(FlowState& flow) noexcept DWELL_IF_DISABLED();
DWELL_API void EndFlow(FlowState& flow) noexcept DWELL_IF_DISABLED();
DWELL_API void DropFlow(FlowState& flow) noexcept DWELL_IF_DISABLED();
DWELL_API void SetKey(FlowState& flow, KeyType type, std::string_view name) noexcept
    DWELL_IF_DISABLED();

DWELL_API bool SetTraceParent(FlowState& flow, std::string_view header) noexcept
    DWELL_IF_DISABLED(false);

DWELL_INLINE void BeginFlow(FlowState& flow, FlowType type, Tick began_at) noexcept {
  // GCC clears all 128 bytes with a string instruction, which takes as long as a clock read.
  constexpr std::size_t kHalf = sizeof flow / 2;
  __builtin_memset(&flow, 0, kHalf);
  __builtin_memset(reinterpret_cast<char*>(&flow) + kHalf, 0, kHalf);
  if (!any_resource_is_on.load(std::memory_order_relaxed)) return;
  const Tick now = Now();
  flow.stamp = began_at != kNoTick && began_at < now ? began_at : now;
  flow.type = static_cast<std::uint8_t>(type) % kMaxFlowTypes;
}

DWELL_INLINE void MoveFlow(FlowState& from, FlowState& to) noexcept {
  if (from.stamp != kNoTick && from.open_thread != 0) CloseStage(from);
  to = from;
  from.stamp = kNoTick;
}

DWELL_INLINE void SetWait(FlowState& flow, Bucket bucket) noexcept {
  flow.waits_for = static_cast<std::uint8_t>(static_cast<std::size_t>(bucket) / kBucketStride + 1);
}

}  // namespace internal

// Each event that takes a flow is one of its stages. The stage ends with the event, or earlier if
// the flow is moved, ended or destroyed, or another event takes it.
class Flow {
 public:
  // An empty flow, on which every call does nothing. So is one that has ended or been moved from,
  // and one that began while dwell was off.
  constexpr Flow() noexcept : state_{} {}

  // It begins now, or at an earlier stamp.
  DWELL_INLINE explicit Flow(FlowType type, Tick began_at = kNoTick) noexcept {
    if constexpr (internal::kCompiledIn) {
      internal::BeginFlow(state_, type, began_at);
    } else {
      state_ = {};
    }
  }

  DWELL_INLINE Flow(Flow&& other) noexcept {
    if constexpr (internal::kCompiledIn) {
      internal::MoveFlow(other.state_, state_);
    } else {
      state_ = {};
    }
  }
  DWELL_INLINE Flow& operator=(Flow&& other) noexcept {
    if (!internal::kCompiledIn || this == &other) return *this;
    if (recording()) internal::DropFlow(state_);
    internal::MoveFlow(other.state_, state_);
    return *this;
  }

  // One that has not ended is not measured. It is counted as unended.
  DWELL_INLINE ~Flow() {
    if (internal::kCompiledIn && recording()) internal::DropFlow(state_);
  }

  DWELL_INLINE bool recording() const noexcept {
    return internal::kCompiledIn && state_.stamp != kNoTick;
  }

  // Measures it, and writes a record if it was slow.
  DWELL_INLINE void End() noexcept {
    if (internal::kCompiledIn && recording()) internal::EndFlow(state_);
  }

  // Names what it waits for, from the end of its last stage until its next stage or its end.
  // Without a name, it is taken to be queued.
  DWELL_INLINE void Wait(Bucket bucket) noexcept { internal::SetWait(state_, bucket); }

  // A branch with the same past, for a fan-out. Each branch ends by itself, and so does this.
  [[nodiscard]] DWELL_INLINE Flow Fork() const noexcept { return Flow(state_); }

  // A flow has one key. Without this, it takes the first that one of its stages is given.
  DWELL_INLINE void Key(KeyType type, std::string_view name) noexcept {
    if (internal::kCompiledIn && recording()) internal::SetKey(state_, type, name);
  }

  // Puts it into the trace that a W3C `traceparent` header names. False if that is not valid.
  DWELL_INLINE bool SetTraceParent(std::string_view header) noexcept {
    return internal::SetTraceParent(state_, header);
  }

 private:
  friend class Event;

  DWELL_INLINE explicit Flow(const internal::FlowState& state) noexcept : state_(state) {}

  internal::FlowState state_;
};

}  // namespace dwell

#endif  // DWELL_FLOW_H_
