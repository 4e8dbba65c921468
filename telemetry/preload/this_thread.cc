#include "telemetry/preload/this_thread.h"

#include <pthread.h>
#include <sys/resource.h>

#include <utility>

#include "telemetry/preload/cheap_calls.h"
#include "telemetry/preload/names.h"
#include "telemetry/record/frames.h"
#include "telemetry/record/overrun.h"
#include "telemetry/record/recorder.h"
#include "telemetry/record/slots.h"

namespace dwell::preload {
namespace {

using format::HealthCounter;
using internal::Usage;

constexpr unsigned kTurnsBetweenRequests = 1000;

// glibc allocates for the value of any later key.
constexpr pthread_key_t kKeysInEveryThread = 32;
constinit pthread_key_t exit_key = kKeysInEveryThread;

class ShimServices final : public internal::ThreadServices {
 public:
  Tick Now() noexcept override { return ReadClock(); }

  const internal::RequestBytes* RequestOf(const internal::PastEvent& turn) noexcept override {
    return this_thread.requests.MainRequestOf(turn);
  }
  internal::Readiness ReadinessOfTurn() noexcept override { return this_thread.readiness; }

  // Asked for only in profile mode, or under a threshold too low for the observer.
  void ReadUsage(Edge /*edge*/, internal::Reading& reading) noexcept override {
    const internal::KeepErrno keep_errno;
    Usage& usage = reading.usage;
    if (timespec time{}; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) == 0) {
      usage.Set(Usage::kCpuNs, time.tv_sec * 1'000'000'000 + time.tv_nsec);
    }
    // Not on the stack, since this is the shim's deepest call and a fiber may have little left.
    static constinit DWELL_THREAD_LOCAL rusage counts = {};
    if (getrusage(RUSAGE_THREAD, &counts) != 0) return;
    usage.Set(Usage::kUserNs,
              counts.ru_utime.tv_sec * 1'000'000'000 + counts.ru_utime.tv_usec * 1000);
    usage.Set(Usage::kKernelNs,
              counts.ru_stime.tv_sec * 1'000'000'000 + counts.ru_stime.tv_usec * 1000);
    usage.Set(Usage::kMinorFaults, counts.ru_minflt);
    usage.Set(Usage::kMajorFaults, counts.ru_majflt);
    usage.Set(Usage::kVoluntarySwitches, counts.ru_nvcsw);
    usage.Set(Usage::kInvoluntarySwitches, counts.ru_nivcsw);
  }
};
constinit ShimServices services;

internal::Recorder RecorderFor(internal::ThreadSlot& slot) {
  return {attachment.segment, slot, static_cast<std::size_t>(this_thread.process), services};
}

void Count(HealthCounter counter) {
  attachment.segment.header().processes[this_thread.process].Count(counter);
}

void EndSlotlessTurn(Tick now) {
  Count(HealthCounter::kUnrecorded);
  static constinit std::atomic<std::uint64_t> last_seq{0};
  const Tick begin = this_thread.slotless_begin;
  if (now < begin ||
      now - begin <= attachment.segment.header().settings.ThresholdTicks(this_thread.id))
    return;
  internal::CaptureSlotless(attachment.segment, this_thread.process, ThisThreadId(),
                            {++last_seq, begin, now - begin, this_thread.id}, kNoTick);
}

// The turn that a thread ends in is not measured, since it may have been cancelled while idle.
void OnThreadExit(void* /*slot*/) {
  if (this_thread.slot == nullptr || this_thread.pid != MeasuredPid()) return;
  const Busy busy;
  RepairThread();
  internal::ReleaseSlot(*std::exchange(this_thread.slot, nullptr), this_thread.process);
}

}  // namespace

constinit DWELL_THREAD_LOCAL ThisThread this_thread = {};

bool JoinThread() noexcept {
  const int process = JoinService();
  if (process < 0) return false;
  if (DWELL_UNLIKELY(this_thread.pid != MeasuredPid())) {
    this_thread.in_turn = false;
    this_thread.slot = nullptr;
    this_thread.turns_until_request = 0;
    this_thread.process = process;
    this_thread.pid = MeasuredPid();
    StopSampling();
  }
  if (DWELL_LIKELY(this_thread.slot != nullptr) || this_thread.in_turn ||
      this_thread.turns_until_request > 0)
    return true;

  internal::ThreadSlot* slot = internal::ClaimSlot(attachment.segment, process, ThisThreadId());
  if (slot == nullptr) {
    this_thread.id = internal::SeriesId::Of(0, kTurn, {});
    this_thread.turns_until_request = kTurnsBetweenRequests;
    return true;
  }
  this_thread.id = internal::FindOrAddSeries(attachment.segment, *slot, 0, kTurn);
  this_thread.slot = slot;
  this_thread.requests = {};
  slot->loop.id.set(0);
  slot->loop.requests.ForgetSince(kNoTick);
  if (exit_key < kKeysInEveryThread) pthread_setspecific(exit_key, slot);
  return true;
}

void BeginTurn(Tick now) noexcept {
  const internal::SharedSettings::Resource& settings =
      attachment.segment.header().settings.resources[0];
  if (settings.mode.load(std::memory_order_relaxed) == Mode::kOff) return;
  if (internal::ThreadSlot* slot = this_thread.slot) {
    if (slot->IsCheckDue(now, internal::Peek(settings.baseline_interval_ticks))) {
      const Tick began = ReadClock();
      slot->checked_at.store(began);
      RecorderFor(*slot).Check(0, nullptr, /*woke_scanner=*/false);
      now += ReadClock() - began;
    }
    slot->loop.is_in_doubt.set(0);
    slot->loop.park.set(internal::LoopState::Park::kNone);
    internal::OpenFrame(*slot, slot->outermost, this_thread.id, kNoTick, now, /*trigger_at=*/0);
  } else {
    this_thread.slotless_begin = now;
    if (this_thread.turns_until_request > 0) --this_thread.turns_until_request;
  }
  this_thread.cheap_calls = 0;
  this_thread.idle_ticks = 0;
  this_thread.in_turn = true;
}

void EndTurn(Tick now) noexcept {
  if (!std::exchange(this_thread.in_turn, false)) return;
  internal::ThreadSlot* slot = this_thread.slot;
  if (slot == nullptr) return EndSlotlessTurn(now);
  if (sampled_calls.clock != nullptr) CountSampledCalls(slot->outermost);
  this_thread.backlog.NoteTurn(*slot, now, ThresholdTicks());
  RecorderFor(*slot).End(slot->outermost, now);
}

void DiscardTurn() noexcept {
  if (!std::exchange(this_thread.in_turn, false) || this_thread.slot == nullptr) return;
  StopSampling();
  internal::ClearFrame(this_thread.slot->outermost);
}

void RepairThread() noexcept {
  this_thread.in_turn = false;
  StopSampling();
  if (this_thread.slot == nullptr || this_thread.pid != MeasuredPid()) return;
  internal::ResetFrame(this_thread.slot->outermost);
  if (internal::Series* series = attachment.segment.Find(this_thread.id.series())) {
    for (internal::SeriesHalf& half : series->halves) {
      if (half.version.load() % 2 == 1) half.EndWrite();
    }
  }
}

void WatchThreadExits() noexcept {
  if (pthread_key_t key = 0; pthread_key_create(&key, OnThreadExit) == 0) exit_key = key;
}

void ForgetParentsThread() noexcept { this_thread.pid = -1; }

}  // namespace dwell::preload
