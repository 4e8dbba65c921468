// Turns what a C caller hands in into values that the C++ API can trust, and keeps exceptions in.

#ifndef DWELL_TELEMETRY_C_API_BOUNDARY_H_
#define DWELL_TELEMETRY_C_API_BOUNDARY_H_

#include <pthread.h>

#include <optional>
#include <string_view>

#include "dwell/dwell_c.h"
#include "dwell/internal/steps.h"
#include "dwell/names.h"
#include "dwell/profile_manager.h"
#include "telemetry/os/real_os.h"

namespace dwell::c_api {

inline std::string_view TextOf(const char* text) noexcept { return text != nullptr ? text : ""; }

inline std::string_view TextOf(const char* text, std::size_t size) noexcept {
  return {text, text != nullptr ? size : 0};
}

DWELL_INLINE internal::Ticket TicketOf(const dwell_event& event) noexcept {
  return {static_cast<internal::Frame*>(event.frame), event.seq};
}

// Handles index arrays unchecked, so one with a bit outside `mask` becomes "(other)".
template <typename Handle>
DWELL_INLINE Handle Masked(std::uint32_t id, std::size_t mask) noexcept {
  return static_cast<Handle>((id & ~mask) == 0 ? id : 0);
}

DWELL_INLINE EventType Checked(dwell_event_type type) noexcept {
  return Masked<EventType>(type.id, kMaxEventTypes - 1);
}
DWELL_INLINE Bucket Checked(dwell_bucket bucket) noexcept {
  return Masked<Bucket>(bucket.id, (kMaxBuckets - 1) * internal::kBucketStride);
}
DWELL_INLINE Counter Checked(dwell_counter counter) noexcept {
  return Masked<Counter>(counter.id, kMaxCounters - 1);
}
DWELL_INLINE SpanType Checked(dwell_span_type span) noexcept {
  return Masked<SpanType>(span.id, kMaxSpanTypes - 1);
}

DWELL_INLINE FlowType Checked(dwell_flow_type type) noexcept {
  return Masked<FlowType>(type.id, kMaxFlowTypes - 1);
}

DWELL_INLINE KeyType Checked(dwell_key_type type) noexcept {
  return Masked<KeyType>(type.id, kMaxKeyTypes - 1);
}

inline std::optional<Mode> ModeOf(dwell_mode mode) noexcept {
  static_assert(Mode{DWELL_MODE_OFF} == Mode::kOff && Mode{DWELL_MODE_WATCH} == Mode::kWatch &&
                Mode{DWELL_MODE_PROFILE} == Mode::kProfile);
  if (mode < DWELL_MODE_OFF || mode > DWELL_MODE_PROFILE) return std::nullopt;
  return static_cast<Mode>(mode);
}

// Runs `step`, and returns false if it threw. A thread's cancellation unwinds like an exception and
// must not be caught, so it waits.
template <typename Step>
bool Contained(const Step& step) noexcept {
  const internal::KeepErrno keep_errno;
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  bool finished = true;
  try {
    step();
  } catch (...) {
    finished = false;
  }
  pthread_setcancelstate(cancel_state, nullptr);
  return finished;
}

}  // namespace dwell::c_api

#endif  // DWELL_TELEMETRY_C_API_BOUNDARY_H_
