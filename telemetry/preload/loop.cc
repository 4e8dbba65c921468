// Divides a thread's time into turns at its loop's waits, and describes that loop to the observer.

#include "telemetry/preload/calls_in_turn.h"
#include "telemetry/preload/descriptor_kinds.h"
#include "telemetry/preload/turn.h"

namespace dwell::preload {
namespace {

using internal::LoopState;
using WaitRole = CallStamp::Role;

constexpr std::uintptr_t kLargestStack = 8 << 20;

// A wait that was interrupted or timed out gives nothing, though work may have piled up. The next
// ones then return at once, and one of this many brings that work.
constexpr int kWaitsToBringWork = 3;

// The thread that last waited in each loop, by the loop's id. Two loops may take turns at a place.
struct LoopUser {
  std::atomic<std::uint32_t> id;
  std::atomic<const void*> thread;  // Null once a second has come.
};
constinit LoopUser loop_users[256] = {};

constinit std::atomic<bool> has_signalfd{false};

bool IsShared(std::uint32_t id) {
  if (id == 0) return false;
  LoopUser& user = loop_users[id % std::size(loop_users)];
  if (user.id.load(std::memory_order_relaxed) != id) {
    user.thread.store(&this_thread, std::memory_order_relaxed);
    user.id.store(id, std::memory_order_relaxed);
  }
  const void* thread = user.thread.load(std::memory_order_relaxed);
  if (thread != &this_thread && thread != nullptr)
    user.thread.store(nullptr, std::memory_order_relaxed);
  return thread != &this_thread;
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

// A thread that polls once, or only its own connections to servers, has no work to neglect.
std::uint32_t DescribePoll(const Wait& wait, LoopState& loop) {
  std::uint32_t id = 0;
  std::size_t count = 0;
  const auto note = [&](int fd) {
    if (KindOf(fd) == DescriptorKind::kSocket && HasTrait(fd, DescriptorTrait::kNoClient)) return;
    if (count < LoopState::kMaxDescriptors) loop.descriptors[count].set(fd);
    id = (id * 31 + static_cast<std::uint32_t>(fd) + 1) | 1U << 31;
    ++count;
  };
  const bool saw_all = !this_thread.loop.established() || wait.ForEachRead(note);
  loop.descriptor_count.set(static_cast<std::uint8_t>(std::min(count, LoopState::kMaxDescriptors)));
  loop.has_more_descriptors.set(!saw_all || count > LoopState::kMaxDescriptors ? 1 : 0);
  return id;
}

void EnterLoopsWait(const Wait& wait, Tick now) {
  LoopState& loop = this_thread.slot->loop;
  std::uint32_t id = static_cast<std::uint32_t>(wait.epoll_fd) + 1;
  if (wait.is_epoll()) {
    loop.descriptors[0].set(wait.epoll_fd);
    loop.descriptor_count.set(1);
    loop.has_more_descriptors.set(0);
    loop.has_signalfd.set(has_signalfd.load(std::memory_order_relaxed) ? 1 : 0);
  } else {
    id = DescribePoll(wait, loop);
  }
  loop.is_epoll.set(wait.is_epoll() ? 1 : 0);
  loop.id.set(id);
  loop.wait_began_at.set(now);
  loop.away_since.set(kNoTick);
  // A thread that only polls now and then, as a client, has work of its own that is no turn.
  loop.resumes.set(
      this_thread.loop.established() && (wait.is_epoll() || this_thread.has_had_client) ? 1 : 0);
  this_thread.last_client = -1;
  this_thread.nested_wait_ended_at = kNoTick;
}

// The usual number is a moving average of about 16 turns, which stays out of those that time out.
void NoteReadiness(int ready) {
  auto& [descriptors, usual_16ths] = this_thread.readiness;
  if (descriptors > 0)
    usual_16ths =
        usual_16ths == 0 ? 16 * descriptors : usual_16ths - usual_16ths / 16 + descriptors;
  descriptors = static_cast<std::uint32_t>(std::max(ready, 0));
}

void LeaveLoopsWait(const CallStamp& stamp, int ready) {
  const Tick now = ReadClock();
  internal::ThreadSlot* slot = this_thread.slot;
  if (slot == nullptr) return BeginTurn(now);

  LoopState& loop = slot->loop;
  loop.away_since.set(now);
  loop.holds_events.set(ready > 0 ? 1 : 0);
  NoteReadiness(ready);
  this_thread.shares_loop = IsShared(loop.id.get());
  const Tick waited_ticks = now - stamp.began_at;
  this_thread.backlog.NoteWait(/*came_at_once=*/ready > 0 && waited_ticks < TicksPerMs() / 20,
                               /*was_full=*/ready == stamp.room);
  BeginTurn(now);

  // Half a threshold, since a delay and a cost can make a slow turn between them.
  if (DWELL_UNLIKELY(waited_ticks >= ThresholdTicks() / 2)) {
    this_thread.gap = {std::clamp(loop.work_came_at.get(), stamp.began_at, now), now};
    this_thread.gap_waits_left = kWaitsToBringWork;
  } else if (DWELL_LIKELY(this_thread.gap_waits_left == 0) || waited_ticks > TicksPerMs()) {
    this_thread.gap_waits_left = 0;
    return;
  }
  --this_thread.gap_waits_left;
  if (ready <= 0 || !this_thread.in_turn) return;
  slot->gaps.Add(internal::Peek(slot->outermost.seq), this_thread.gap);
  this_thread.gap_waits_left = 0;
}

// A nested wait serves the clients that it lists, and those that were read after its last return.
void EnterNestedWait(CallStamp& stamp, const Wait& wait) {
  internal::Requests& requests = this_thread.slot->loop.requests;
  wait.ForEachRead([&](int fd) { requests.Forget(fd); });
  if (wait.is_epoll() && this_thread.nested_wait_ended_at != kNoTick)
    requests.ForgetSince(this_thread.nested_wait_ended_at);
  EnterPark(stamp, CallKind::kPoll, wait.caller);
}

}  // namespace

void NoteSignalfd() noexcept { has_signalfd.store(true); }

void BeginWait(CallStamp& stamp, const Wait& wait) noexcept {
  stamp.role = WaitRole::kUntimed;
  if (InterruptsShim(wait)) return;
  const Busy busy;
  if (!JoinThread()) return;
  const bool was_in_turn = this_thread.in_turn;
  internal::ThreadSlot* slot = this_thread.slot;
  if (was_in_turn && slot != nullptr) FollowObserver();

  const bool is_missed = slot != nullptr && slot->loop.HarmedSince() != kNoTick;
  const LoopTracker::Role role = this_thread.loop.Classify(wait, this_thread.in_turn, is_missed,
                                                           attachment.settings.first_threshold_us);
  const bool parks = wait.timeout_us != 0 && !wait.is_sleep();
  if (role == LoopTracker::Role::kHandler && slot != nullptr) {
    if (parks) return EnterNestedWait(stamp, wait);
    return EnterCall(stamp, wait.is_sleep() ? CallKind::kSleep : CallKind::kPoll, wait.caller,
                     ReadClock());
  }
  if (role == LoopTracker::Role::kHandler && !parks) return;

  const Tick now = ReadClock();
  role == LoopTracker::Role::kNewLoop ? DiscardTurn() : EndTurn(now);
  stamp.role = WaitRole::kLoopsWait;
  stamp.began_at = now;
  stamp.room = wait.is_epoll() ? wait.count : INT32_MAX;
  if (slot != nullptr) EnterLoopsWait(wait, now);
}

void EndWait(CallStamp& stamp, int ready) noexcept {
  if (stamp.role == WaitRole::kPark) {
    return InSameTurn(stamp, [&] {
      LeavePark(stamp);
      this_thread.nested_wait_ended_at = ReadClock();
    });
  }
  if (stamp.role != WaitRole::kLoopsWait) return EndCall(stamp);
  if (this_thread.busy_at != 0) return;
  const Busy busy;
  if (!JoinThread()) return;
  DiscardTurn();  // A signal handler that polled during the wait has left one open.
  LeaveLoopsWait(stamp, ready);
}

}  // namespace dwell::preload
