// The C API's recording calls. They check what C hands in, and then take the same steps as Event
// and Cost do.

#include <utility>

#include "dwell/event.h"
#include "telemetry/c_api/boundary.h"
#include "telemetry/record/managers.h"

namespace dwell::c_api {
namespace {

using internal::Frame;
using internal::Ticket;

DWELL_INLINE ProfileManager& ManagerOf(int resource) noexcept {
  return DWELL_LIKELY(resource >= 0 && resource < kMaxResources) ? internal::Managers::At(resource)
                                                                 : ProfileManager::Get(resource);
}

DWELL_INLINE bool IsRecording(const dwell_event* event) noexcept {
  return DWELL_LIKELY(event != nullptr) && DWELL_LIKELY(event->frame != nullptr);
}

dwell_event EventFor(Ticket ticket) noexcept { return {ticket.frame, ticket.seq}; }

DWELL_INLINE dwell_cost BeginCost(dwell_bucket bucket, const char* file, const char* function,
                                  uint32_t line) noexcept {
  const internal::OpenCost cost = internal::BeginCost(Checked(bucket));
  return {.frame = cost.ticket.frame,
          .file = file,
          .seq = cost.ticket.seq,
          .function = function,
          .line = line,
          .bucket = cost.bucket,
          .unclaimed_ticks = cost.unclaimed_ticks,
          .outer_bucket = cost.outer_bucket};
}

void EndLabelledCost(dwell_cost* cost, internal::CostLabel label) noexcept {
  if (cost == nullptr) return;
  auto* frame = static_cast<Frame*>(std::exchange(cost->frame, nullptr));
  internal::EndLabelledCost(
      {{frame, cost->seq}, cost->bucket, cost->outer_bucket, cost->unclaimed_ticks},
      {cost->file, cost->function, cost->line}, label);
}

DWELL_INLINE void EndCost(dwell_cost& cost) noexcept {
  auto* frame = static_cast<Frame*>(std::exchange(cost.frame, nullptr));
  internal::EndCost({{frame, cost.seq}, cost.bucket, cost.outer_bucket, cost.unclaimed_ticks},
                    {cost.file, cost.function, cost.line});
}

// The same two, for the rare cases in which they call other functions. With those calls kept out of
// it, the usual case has no registers to save.
[[gnu::noinline]] dwell_cost BeginRareCost(dwell_bucket bucket, const char* file,
                                           const char* function, uint32_t line) noexcept {
  return BeginCost(bucket, file, function, line);
}
[[gnu::noinline]] void EndRareCost(dwell_cost& cost) noexcept { EndCost(cost); }

}  // namespace

#pragma GCC visibility push(default)  // In a namespace, GCC forgets what the header said.
extern "C" {

dwell_tick dwell_now() { return Now(); }

dwell_event dwell_event_begin(int resource, dwell_event_type type, dwell_tick ready_at) {
  ProfileManager& profile = ManagerOf(resource);
  if (profile.mode() == Mode::kOff) return {};
  const Ticket ticket = internal::Begin(profile, Checked(type), ready_at);
  return {ticket.frame, ticket.seq};
}

dwell_event dwell_event_begin_at(int resource, dwell_event_type type, dwell_tick ready_at,
                                 dwell_tick began_at) {
  ProfileManager& profile = ManagerOf(resource);
  if (profile.mode() == Mode::kOff) return {};
  const Ticket ticket = internal::BeginAt(profile, Checked(type), ready_at, began_at);
  return {ticket.frame, ticket.seq};
}

void dwell_event_end(dwell_event* event) {
  if (!IsRecording(event)) return;
  const Ticket ticket = TicketOf(*event);
  event->frame = nullptr;
  internal::EndNow(ticket);
}

void dwell_event_end_at(dwell_event* event, dwell_tick ended_at) {
  if (!IsRecording(event)) return;
  internal::End(TicketOf(*event), ended_at);
  event->frame = nullptr;
}

bool dwell_event_recording(const dwell_event* event) { return IsRecording(event); }

dwell_cost dwell_cost_begin_from(dwell_bucket bucket, const char* file, const char* function,
                                 uint32_t line) {
  if (DWELL_UNLIKELY(internal::innermost < 0)) return BeginRareCost(bucket, file, function, line);
  return BeginCost(bucket, file, function, line);
}

void dwell_cost_end(dwell_cost* cost) {
  if (DWELL_UNLIKELY(cost == nullptr) || cost->frame == nullptr) return;
  if (DWELL_UNLIKELY(internal::innermost != reinterpret_cast<std::intptr_t>(cost->frame)))
    return EndRareCost(*cost);
  EndCost(*cost);
}

void dwell_event_lap_from(dwell_event* event, dwell_bucket bucket, const char* file,
                          const char* function, uint32_t line) {
  if (IsRecording(event))
    internal::AddLap(TicketOf(*event), Checked(bucket), {file, function, line});
}

void dwell_event_add_cost_from(dwell_event* event, dwell_bucket bucket, dwell_tick ticks,
                               const char* file, const char* function, uint32_t line) {
  if (!IsRecording(event)) return;
  internal::AddCost(TicketOf(*event), Checked(bucket), ticks, {file, function, line});
}

void dwell_event_count(dwell_event* event, dwell_counter counter, int64_t amount) {
  if (IsRecording(event)) internal::AddCount(TicketOf(*event), Checked(counter), amount);
}

void dwell_event_tag(dwell_event* event, const char* key, const char* value) {
  if (IsRecording(event) && key != nullptr) internal::AddTag(TicketOf(*event), key, TextOf(value));
}

void dwell_event_tag_bytes(dwell_event* event, const char* key, const void* value, size_t size) {
  if (!IsRecording(event) || key == nullptr) return;
  internal::AddTag(TicketOf(*event), key, TextOf(static_cast<const char*>(value), size));
}

void dwell_event_tag_int(dwell_event* event, const char* key, int64_t value) {
  if (IsRecording(event) && key != nullptr) internal::AddTag(TicketOf(*event), key, value);
}

void dwell_event_key(dwell_event* event, dwell_key_type type, const char* name, size_t size) {
  if (IsRecording(event)) internal::SetKey(TicketOf(*event), Checked(type), TextOf(name, size));
}

dwell_event dwell_innermost_event() { return EventFor(internal::InnermostTicket()); }

void dwell_tag(const char* key, const char* value) {
  if (key != nullptr) Tag(key, TextOf(value));
}

void dwell_tag_int(const char* key, int64_t value) {
  if (key != nullptr) Tag(key, value);
}

void dwell_count(dwell_counter counter, int64_t amount) { Count(Checked(counter), amount); }

void dwell_key(dwell_key_type type, const char* name, size_t size) {
  Key(Checked(type), TextOf(name, size));
}

void dwell_event_set_type(dwell_event* event, dwell_event_type type) {
  if (IsRecording(event)) internal::SetType(TicketOf(*event), Checked(type));
}

void dwell_event_set_ready_at(dwell_event* event, dwell_tick ready_at) {
  if (IsRecording(event)) internal::SetReadyAt(TicketOf(*event), ready_at);
}

void dwell_event_suspend_from(dwell_event* event, dwell_bucket bucket, const char* file,
                              const char* function, uint32_t line) {
  if (IsRecording(event))
    *event = EventFor(internal::Suspend(TicketOf(*event), Checked(bucket), {file, function, line}));
}

void dwell_event_resume(dwell_event* event) {
  if (IsRecording(event)) *event = EventFor(internal::Resume(TicketOf(*event)));
}

void dwell_cost_end_labelled(dwell_cost* cost, const char* label) {
  EndLabelledCost(cost, internal::CostLabel::Of(TextOf(label)));
}

void dwell_cost_end_numbered(dwell_cost* cost, int64_t label) {
  EndLabelledCost(cost, internal::CostLabel::Of(label));
}

void dwell_event_end_span(dwell_event* event, dwell_span_type span, dwell_tick began_at) {
  if (IsRecording(event)) internal::AddSpan(TicketOf(*event), Checked(span), began_at);
}

void dwell_record_span(int resource, dwell_event_type type, dwell_span_type span,
                       dwell_tick began_at, dwell_tick ended_at) {
  ManagerOf(resource).RecordSpan(Checked(type), Checked(span), began_at, ended_at);
}

void dwell_mark(const char* text) {
  if (text != nullptr) Mark(text);
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace dwell::c_api
