// Divides a turn's time among its calls, and notes what they say about its clients.

#include "telemetry/preload/turn.h"

#include <unistd.h>

#include <cerrno>

#include "telemetry/preload/calls_in_turn.h"
#include "telemetry/preload/descriptor_kinds.h"

namespace dwell::preload {
namespace {

using internal::LoopState;

CallKind KindOfTransfer(DescriptorKind kind, bool is_write) {
  if (kind != DescriptorKind::kSocket) return CallKind::kFileIo;
  return is_write ? CallKind::kSend : CallKind::kRecv;
}

DWELL_INLINE void EnterTransfer(CallStamp& stamp, int fd, DescriptorKind descriptor, CallKind kind,
                                bool is_write, const void* caller) {
  EnterCall(stamp, kind, caller, ReadClock());
  stamp.fd = fd;
  stamp.is_write = is_write;
  stamp.descriptor = descriptor;
  if (descriptor == DescriptorKind::kFile) return;

  LoopState& loop = this_thread.slot->loop;
  loop.holds_events.set(0);
  if (!is_write) {
    loop.park_descriptor.set(fd);
    loop.parked_at.set(stamp.began_at);
    loop.park.set(LoopState::Park::kRead);
  } else if (descriptor == DescriptorKind::kSocket ||
             (descriptor != DescriptorKind::kEvent && !WakesOwnProcess(fd) &&
              fd != STDERR_FILENO)) {
    loop.requests.NoteAnswer(fd);
    this_thread.requests.NoteAnswer(*this_thread.slot, fd);
  }
}

// The observer has had time to say what the descriptor of a long call is.
DWELL_INLINE void LearnKind(CallStamp& stamp) {
  if (DWELL_LIKELY(stamp.descriptor != DescriptorKind::kUnknown)) return;
  stamp.descriptor = KindOrAsk(stamp.fd);
  stamp.kind = KindOfTransfer(stamp.descriptor, stamp.is_write);
}

// A thread that blocks on the client that it has just served has moved its loop into that read.
// This needs no observer, so it holds however short the waits between requests are.
bool WaitedForSameClient(const CallStamp& stamp, Tick now) {
  const LoopState& loop = this_thread.slot->loop;
  return stamp.fd == this_thread.last_client && now - stamp.began_at >= TicksPerMs() / 5 &&
         !HasTrait(stamp.fd, DescriptorTrait::kNonblocking) && loop.HarmedSince() == kNoTick &&
         !loop.OwesAnswer(this_thread.shares_loop, TicksPerMs());
}

bool IsClient(const CallStamp& stamp) {
  if (stamp.kind == CallKind::kAccept || stamp.descriptor == DescriptorKind::kEvent) return false;
  return !HasTrait(stamp.fd, DescriptorTrait::kNoClient);
}

}  // namespace

bool InTurn() noexcept {
  return this_thread.in_turn && this_thread.busy_at == 0 && this_thread.pid == MeasuredPid();
}

void BeginCall(CallStamp& stamp, CallKind kind, const void* caller) noexcept {
  InOpenTurn(stamp, [&] { EnterCall(stamp, kind, caller, ReadClock()); });
}

void EndCall(CallStamp& stamp) noexcept {
  InSameTurn(stamp, [&] { LeaveCall(stamp, ReadClock()); });
}

void BeginTransfer(CallStamp& stamp, int fd, bool is_write, const void* caller) noexcept {
  const DescriptorKind descriptor = KindOrAsk(fd);
  InOpenTurn(stamp, [&] {
    EnterTransfer(stamp, fd, descriptor, KindOfTransfer(descriptor, is_write), is_write, caller);
  });
}

void BeginOnSocket(CallStamp& stamp, int fd, CallKind kind, const void* caller) noexcept {
  InOpenTurn(stamp, [&] {
    EnterTransfer(stamp, fd, DescriptorKind::kSocket, kind, kind == CallKind::kSend, caller);
  });
}

void EndWrite(CallStamp& stamp) noexcept {
  InSameTurn(stamp, [&] {
    LearnKind(stamp);
    LeaveCall(stamp, ReadClock());
  });
}

void EndRead(CallStamp& stamp, ReadResult result, const ReadBytes& bytes) noexcept {
  InSameTurn(stamp, [&] {
    LearnKind(stamp);
    const Tick now = ReadClock();
    internal::ThreadSlot& slot = *this_thread.slot;
    LoopState& loop = slot.loop;
    if (result == ReadResult::kFailed && errno == EAGAIN && !in_vfork_child)
      SetTrait(stamp.fd, DescriptorTrait::kNonblocking, true);

    if (DWELL_UNLIKELY(loop.idle_from.get() != kNoTick)) {
      slot.outermost.open_cost.store(stamp.outer_bucket, std::memory_order_relaxed);
      const bool stalled_since = loop.idle_until.get() != kNoTick;
      ApplyObserversJudgement();
      if (stalled_since && slot.outermost.Holds(stamp.seq)) LeaveCall(stamp, now);
    } else if (stamp.descriptor != DescriptorKind::kFile && WaitedForSameClient(stamp, now)) {
      loop.resumes.set(1);
      TakeOutIdleTime(stamp.began_at, now, now);
    } else {
      LeaveCall(stamp, now);
    }
    loop.park.set(LoopState::Park::kNone);
    if (stamp.descriptor == DescriptorKind::kFile) return;

    const bool got_any = result >= ReadResult::kShort;
    const bool may_have_more =
        result == ReadResult::kFull || (got_any && HasTrait(stamp.fd, DescriptorTrait::kDatagrams));
    this_thread.backlog.tracker().NoteRead(stamp.fd, got_any, may_have_more);
    if (result == ReadResult::kEnd) loop.requests.Forget(stamp.fd);
    if (!got_any || !IsClient(stamp)) return;
    loop.requests.NoteRead(stamp.fd, stamp.descriptor != DescriptorKind::kSocket, now);
    this_thread.last_client = stamp.fd;
    this_thread.has_had_client = true;
    if (stamp.descriptor == DescriptorKind::kSocket && bytes.data != nullptr &&
        this_thread.in_turn && !in_vfork_child)
      this_thread.requests.NoteRead(slot, stamp.fd, bytes, result == ReadResult::kFull, now);
  });
}

void BeginClose(CallStamp& stamp, int fd, const void* caller) noexcept {
  InOpenTurn(stamp, [&] {
    EnterCall(stamp, KindOfTransfer(KindOf(fd), /*is_write=*/true), caller, ReadClock());
    if (in_vfork_child) return;
    // The number may soon be some other descriptor's.
    LoopState& loop = this_thread.slot->loop;
    loop.requests.Forget(fd);
    this_thread.requests.NoteClose(fd);
    if (fd == this_thread.last_client) this_thread.last_client = -1;
    for (std::size_t i = 0; i < loop.descriptor_count.get() && i < LoopState::kMaxDescriptors;
         ++i) {
      if (loop.descriptors[i].get() == fd) loop.descriptors[i].set(-1);
    }
  });
}

void BeginPark(CallStamp& stamp, const void* caller) noexcept {
  InOpenTurn(stamp, [&] { EnterPark(stamp, CallKind::kWait, caller); });
  // Past the limits there is no slot to judge it in.
  if (this_thread.slot != nullptr) return;
  const Busy busy;
  EndTurn(ReadClock());
}

void EndPark(CallStamp& stamp) noexcept {
  InSameTurn(stamp, [&] { LeavePark(stamp); });
}

}  // namespace dwell::preload
