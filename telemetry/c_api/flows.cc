// The C API's flows. A dwell_flow holds the bytes of a FlowState.

#include <cstring>

#include "dwell/event.h"
#include "telemetry/c_api/boundary.h"
#include "telemetry/record/managers.h"

namespace dwell::c_api {
namespace {

using internal::FlowState;

static_assert(sizeof(dwell_flow) == sizeof(FlowState));

// Null for an empty flow.
DWELL_INLINE FlowState* StateOf(dwell_flow* flow) noexcept {
  auto* state = reinterpret_cast<FlowState*>(flow);
  return state != nullptr && state->stamp != kNoTick ? state : nullptr;
}

}  // namespace

#pragma GCC visibility push(default)  // In a namespace, GCC forgets what the header said.
extern "C" {

void dwell_flow_begin(dwell_flow* flow, dwell_flow_type type, dwell_tick began_at) {
  if (flow != nullptr) internal::BeginFlow(*new (flow) FlowState, Checked(type), began_at);
}

void dwell_flow_end(dwell_flow* flow) {
  if (FlowState* state = StateOf(flow)) internal::EndFlow(*state);
}

void dwell_flow_drop(dwell_flow* flow) {
  if (FlowState* state = StateOf(flow)) internal::DropFlow(*state);
}

void dwell_flow_end_stage(dwell_flow* flow) {
  if (FlowState* state = StateOf(flow); state != nullptr && state->open_thread != 0)
    internal::CloseStage(*state);
}

void dwell_flow_fork(dwell_flow* branch, const dwell_flow* flow) {
  if (branch != nullptr)
    flow != nullptr ? std::memmove(branch, flow, sizeof *branch)
                    : std::memset(branch, 0, sizeof *branch);
}

void dwell_flow_wait(dwell_flow* flow, dwell_bucket bucket) {
  if (FlowState* state = StateOf(flow)) internal::SetWait(*state, Checked(bucket));
}

void dwell_flow_key(dwell_flow* flow, dwell_key_type type, const char* name, size_t size) {
  if (FlowState* state = StateOf(flow)) internal::SetKey(*state, Checked(type), TextOf(name, size));
}

bool dwell_flow_set_traceparent(dwell_flow* flow, const char* header) {
  return flow != nullptr &&
         internal::SetTraceParent(*reinterpret_cast<FlowState*>(flow), TextOf(header));
}

dwell_event dwell_event_begin_stage(int resource, dwell_event_type type, dwell_flow* flow) {
  FlowState* state = StateOf(flow);
  dwell_event event =
      dwell_event_begin(resource, type, state != nullptr ? internal::ReadyAtOf(*state) : kNoTick);
  dwell_event_join(&event, flow);
  return event;
}

void dwell_event_join(dwell_event* event, dwell_flow* flow) {
  FlowState* state = StateOf(flow);
  if (event != nullptr && state != nullptr) internal::Join(TicketOf(*event), *state);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace dwell::c_api
