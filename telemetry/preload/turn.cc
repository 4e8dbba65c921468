// The engine: each turn is an event of a run inside the program.

#include "telemetry/preload/turn.h"

#include <sys/stat.h>

#include <algorithm>

#include "telemetry/os/background_thread.h"
#include "telemetry/os/real_os.h"
#include "telemetry/preload/loop_tracker.h"
#include "telemetry/preload/session.h"
#include "telemetry/record/dials.h"
#include "telemetry/record/thread_state.h"

namespace dwell::preload {

DWELL_THREAD_LOCAL bool in_dwell = false;

namespace {

// By CallKind.
const Bucket kBuckets[] = {
    RegisterBucket("recv"),    RegisterBucket("send"),   RegisterBucket("file_io"),
    RegisterBucket("sync"),    RegisterBucket("accept"), RegisterBucket("connect"),
    RegisterBucket("resolve"), RegisterBucket("fork"),   RegisterBucket("sleep"),
    RegisterBucket("poll"),    RegisterBucket("lock"),   RegisterBucket("alloc")};
const EventType kTurn = RegisterEvent("turn");
constinit DWELL_THREAD_LOCAL LoopTracker loop;

// The words of a CallStamp. kSlot is the bucket's, or else kUntimed or kLoopsWait.
enum : std::uint8_t { kSlot, kOuterSlot, kUnclaimedTicks, kCaller };
enum : std::uint8_t { kUntimed, kLoopsWait };

// Higher descriptors cost an fstat at each use.
constexpr unsigned kRemembered = 1 << 20;
constinit std::atomic<DescriptorKind> kinds[kRemembered] = {};
constinit std::atomic<unsigned> highest_remembered{0};

bool IsSocket(int fd) {
  if (fd < 0) return false;
  if (const DescriptorKind kind = KindOf(fd); kind != DescriptorKind::kUnknown)
    return kind == DescriptorKind::kSocket;
  const internal::KeepErrno keep_errno;
  struct stat status {};
  if (fstat(fd, &status) != 0) return false;
  SetKind(fd, S_ISSOCK(status.st_mode) ? DescriptorKind::kSocket : DescriptorKind::kFile);
  return S_ISSOCK(status.st_mode);
}

void EndTurn() {
  internal::OpenEvent* event = internal::InnermostEvent();
  if (event == nullptr) return;
  const internal::Ticket ticket{event, event->seq.load(std::memory_order_relaxed)};
  event == internal::open_frames.on_cpu_ticks ? internal::EndInnermost(ticket)
                                              : internal::End(ticket, Now());
}

void BeginTurn() {
  const InDwell guard;
  DiscardTurn();  // A signal handler that polled during the wait has left one open.
  ProfileManager& profile = internal::Dials::Manager(0);
  if (profile.mode() != Mode::kOff) internal::Begin(profile, kTurn, kNoTick);
}

// Ends the turn, unless the wait is a handler's.
bool IsAHandlers(const Wait& wait) {
  const InDwell guard;
  if (!JoinSession()) return true;
  const LoopTracker::Role role =
      loop.Classify(wait, internal::InnermostEvent() != nullptr, FirstThresholdUs());
  if (role == LoopTracker::Role::kLoop) EndTurn();
  if (role == LoopTracker::Role::kNewLoop) DiscardTurn();
  return role == LoopTracker::Role::kHandler;
}

}  // namespace

void DiscardTurn() {
  if (internal::OpenEvent* event = internal::InnermostEvent()) {
    event->Clear();
    internal::SetInnermostEvent(nullptr);
  }
}

bool InTurn() noexcept { return internal::InnermostEvent() != nullptr && !in_dwell; }

bool Wraps(CallKind kind) noexcept {
  return kind == CallKind::kLock ? asked_for.lock : kind != CallKind::kAlloc || asked_for.alloc;
}

// This and EndCall are the two halves of a Cost, which is too large for a stamp.
void BeginCall(CallStamp& stamp, CallKind kind, const void* caller) noexcept {
  const InDwell guard;
  stamp.opaque[kSlot] = kUntimed;
  internal::Frame* frame = internal::InnermostEvent();
  Tick now = 0;
  if (frame == nullptr || !internal::ReadTicksIn(frame, now)) return;
  internal::BucketSlot* slot = &frame->Slot(kBuckets[static_cast<int>(kind)]);
  stamp = {reinterpret_cast<std::uintptr_t>(slot),
           reinterpret_cast<std::uintptr_t>(frame->open_cost.load(std::memory_order_relaxed)),
           now - frame->cursor, reinterpret_cast<std::uintptr_t>(caller)};
  frame->open_cost.store(slot, std::memory_order_relaxed);
}

void EndCall(CallStamp& stamp) noexcept {
  if (stamp.opaque[kSlot] == kUntimed) return;
  const InDwell guard;
  internal::Frame* frame = internal::InnermostEvent();
  auto* slot = reinterpret_cast<internal::BucketSlot*>(stamp.opaque[kSlot]);
  Tick now = 0;
  if (frame == nullptr || slot < frame->buckets || slot >= std::end(frame->buckets) ||
      !internal::ReadTicksIn(frame, now)) {
    return;
  }
  frame->open_cost.store(reinterpret_cast<internal::BucketSlot*>(stamp.opaque[kOuterSlot]),
                         std::memory_order_relaxed);
  frame->Claim(*slot, now - stamp.opaque[kUnclaimedTicks],
               internal::SiteOfCaller(reinterpret_cast<const void*>(stamp.opaque[kCaller])));
}

void BeginCheapCall(CallStamp& stamp, CallKind kind, const void* caller) noexcept {
  BeginCall(stamp, kind, caller);
}

void EndCheapCall(CallStamp& stamp) noexcept { EndCall(stamp); }

void BeginTransfer(CallStamp& stamp, int fd, bool is_write, const void* caller) noexcept {
  const CallKind on_a_socket = is_write ? CallKind::kSend : CallKind::kRecv;
  BeginCall(stamp, IsSocket(fd) ? on_a_socket : CallKind::kFileIo, caller);
}

void BeginPark(CallStamp& stamp, const void* caller) noexcept {
  if (asked_for.lock && loop.established()) return BeginCall(stamp, CallKind::kLock, caller);
  stamp.opaque[kSlot] = kUntimed;
  const InDwell guard;
  EndTurn();
}

void EndPark(CallStamp& stamp) noexcept { EndCall(stamp); }

void BeginWait(CallStamp& stamp, const Wait& wait, CallKind kind_in_handler) noexcept {
  stamp.opaque[kSlot] = kUntimed;
  if (in_dwell || internal::OnBackgroundThread()) return;
  if (IsAHandlers(wait)) return BeginCall(stamp, kind_in_handler, wait.caller);
  stamp.opaque[kSlot] = kLoopsWait;
}

void EndWait(CallStamp& stamp) noexcept {
  stamp.opaque[kSlot] == kLoopsWait ? BeginTurn() : EndCall(stamp);
}

DescriptorKind KindOf(int fd) noexcept {
  return static_cast<unsigned>(fd) < kRemembered ? kinds[fd].load(std::memory_order_relaxed)
                                                 : DescriptorKind::kUnknown;
}

// dwell closes its own descriptors past libc, so their kinds would go stale.
void SetKind(int fd, DescriptorKind kind) noexcept {
  const auto index = static_cast<unsigned>(fd);
  if (index >= kRemembered || internal::OnBackgroundThread()) return;
  kinds[index].store(kind, std::memory_order_relaxed);
  if (index > highest_remembered.load()) highest_remembered.store(index);
}

void ForgetKinds(unsigned first, unsigned last) noexcept {
  for (unsigned fd = first; fd <= std::min(last, highest_remembered.load()); ++fd)
    kinds[fd].store(DescriptorKind::kUnknown, std::memory_order_relaxed);
}

// Each process logs its own run, so a parent has nothing to say of a child.
void NoteSpawned(pid_t /*child*/) noexcept {}
void NoteChildEnded(pid_t /*child*/, int /*wait_status*/) noexcept {}

}  // namespace dwell::preload
