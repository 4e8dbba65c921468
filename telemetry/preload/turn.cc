// Divides a thread's time into turns of its loop, and a turn's time among its calls.

#include "telemetry/preload/turn.h"

#include "dwell/internal/steps.h"
#include "telemetry/preload/descriptor_kinds.h"
#include "telemetry/preload/names.h"
#include "telemetry/preload/this_thread.h"
#include "telemetry/segment/capture.h"

namespace dwell::preload {
namespace {

using Role = CallStamp::Role;

constexpr std::uintptr_t kLargestStack = 8 << 20;

CallKind KindOfTransfer(DescriptorKind kind, bool is_write) {
  if (kind != DescriptorKind::kSocket) return CallKind::kFileIo;
  return is_write ? CallKind::kSend : CallKind::kRecv;
}

// Whether this wait is a signal handler's, which has interrupted the shim. If the wait is further
// up the same stack, the handler has jumped out instead, and the shim's code will never resume.
bool InterruptsShim(const Wait& wait) {
  if (DWELL_LIKELY(this_thread.busy_at == 0)) return false;
  if (wait.stack - this_thread.busy_at > kLargestStack) return true;
  RepairThread();
  this_thread.busy_at = 0;
  if (internal::ProcessSlot* process = OwnProcessSlot())
    process->Count(format::HealthCounter::kAbandoned);
  return false;
}

// Ends the turn, unless the wait is a handler's.
Role RoleOf(const Wait& wait) {
  if (InterruptsShim(wait)) return Role::kUntimed;
  const Busy busy;
  if (!JoinThread()) return Role::kUntimed;
  switch (this_thread.loop.Classify(wait, this_thread.in_turn,
                                    attachment.settings.first_threshold_us)) {
    case LoopTracker::Role::kHandler:
      return Role::kCall;
    case LoopTracker::Role::kLoop:
      EndTurn();
      break;
    case LoopTracker::Role::kNewLoop:
      DiscardTurn();
      break;
  }
  return Role::kLoopsWait;
}

}  // namespace

bool InTurn() noexcept {
  return this_thread.in_turn && this_thread.busy_at == 0 && this_thread.pid == MeasuredPid();
}

void BeginCall(CallStamp& stamp, CallKind kind, const void* caller) noexcept {
  stamp.role = Role::kUntimed;
  internal::OpenEvent* turn = OpenTurn();
  if (turn == nullptr) return;
  const Busy busy;
  const internal::OpenCost cost = internal::EnterCost(*turn, BucketOf(kind), ReadClock());
  stamp = {.role = Role::kCall,
           .kind = kind,
           .outer_bucket = cost.outer_bucket,
           .frame = turn,
           .seq = cost.ticket.seq,
           .unclaimed_ticks = cost.unclaimed_ticks,
           .caller = caller};
}

void EndCall(CallStamp& stamp) noexcept {
  if (stamp.role == Role::kUntimed) return;
  internal::OpenEvent* turn = OpenTurn();
  if (turn != stamp.frame || !turn->Holds(stamp.seq)) return;
  const Busy busy;
  // The observer has had time to say what the descriptor of a long call is.
  if (DWELL_UNLIKELY(stamp.role == Role::kUnknownTransfer))
    stamp.kind = KindOfTransfer(KindOrAsk(stamp.fd), stamp.is_write);
  const internal::OpenCost cost{{turn, stamp.seq},
                                static_cast<std::uint32_t>(BucketOf(stamp.kind)),
                                stamp.outer_bucket,
                                stamp.unclaimed_ticks};
  internal::LeaveCost(cost, internal::SiteOfCaller(stamp.caller), ReadClock());
}

void BeginTransfer(CallStamp& stamp, int fd, bool is_write, const void* caller) noexcept {
  const DescriptorKind kind = KindOrAsk(fd);
  BeginCall(stamp, KindOfTransfer(kind, is_write), caller);
  if (DWELL_LIKELY(kind != DescriptorKind::kUnknown) || stamp.role == Role::kUntimed) return;
  stamp.role = Role::kUnknownTransfer;
  stamp.fd = fd;
  stamp.is_write = is_write;
}

void BeginClose(CallStamp& stamp, int fd, const void* caller) noexcept {
  BeginCall(stamp, KindOfTransfer(KindOf(fd), /*is_write=*/true), caller);
}

void BeginPark(CallStamp& stamp, const void* caller) noexcept {
  if (attachment.settings.times_locks && this_thread.loop.established())
    return BeginCall(stamp, CallKind::kLock, caller);
  stamp.role = Role::kUntimed;
  const Busy busy;
  EndTurn();
}

void EndPark(CallStamp& stamp) noexcept { EndCall(stamp); }

void BeginWait(CallStamp& stamp, const Wait& wait, CallKind kind_in_handler) noexcept {
  stamp.role = RoleOf(wait);
  if (stamp.role == Role::kCall) BeginCall(stamp, kind_in_handler, wait.caller);
}

void EndWait(CallStamp& stamp) noexcept {
  if (stamp.role != Role::kLoopsWait) return EndCall(stamp);
  if (this_thread.busy_at != 0) return;
  const Busy busy;
  if (!JoinThread()) return;
  DiscardTurn();  // A signal handler that polled during the wait has left one open.
  BeginTurn();
}

}  // namespace dwell::preload
