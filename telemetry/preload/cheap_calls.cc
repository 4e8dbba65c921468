#include "telemetry/preload/cheap_calls.h"

#include <algorithm>
#include <utility>

#include "telemetry/preload/names.h"
#include "telemetry/preload/this_thread.h"
#include "telemetry/segment/capture.h"

namespace dwell::preload {
namespace {

// So an ordinary turn is exact, and timing adds at most a few microseconds to any.
constexpr unsigned kExactCallsPerTurn = 128;

// The bucket's slot, with room made in the turn's list.
internal::BucketSlot& UseBucket(internal::Frame& turn, CallKind kind) {
  const auto bucket = static_cast<std::uint32_t>(BucketOf(kind));
  if (turn.Slot(bucket).count == 0) {
    turn.Claim(bucket, turn.cursor, {});
    --sampled_calls.counts[static_cast<std::size_t>(kind)];  // Claim has counted one.
  }
  return turn.Slot(bucket);
}

}  // namespace

void BeginCheapCall(CallStamp& stamp, CallKind kind, const void* caller) noexcept {
  if (++this_thread.cheap_calls == kExactCallsPerTurn) {
    sampled_calls.clock = &attachment.segment.header().coarse_clock.now;
  }
  BeginCall(stamp, kind, caller);
}

void EndCheapCall(CallStamp& stamp) noexcept { EndCall(stamp); }

void EndSampledCall(CallKind kind, std::uint64_t began_at, const void* caller) noexcept {
  internal::OpenEvent* turn = OpenTurn();
  if (turn == nullptr || sampled_calls.counts[static_cast<std::size_t>(kind)] == 0) return;
  const Busy busy;
  const internal::CoarseClock& clock = attachment.segment.header().coarse_clock;
  const Tick ended_at = clock.now.load(std::memory_order_relaxed);
  const Tick now = ReadClock();
  const auto between = [](Tick from, Tick to) { return to > from ? to - from : 0; };

  // A call inside this one may have been given some of the same rounds.
  const Tick from =
      std::max({began_at, turn->began_at(), std::exchange(this_thread.sampled_until, ended_at)});
  const Tick ticks = std::min(between(from, ended_at), between(turn->cursor, now));
  internal::BucketSlot& slot = UseBucket(*turn, kind);
  slot.total_ticks += ticks;
  turn->cursor += ticks;

  // A call that met only one round stands for many short ones, and may be no longer than they are.
  const bool met_one_round = clock.previous.load(std::memory_order_relaxed) == began_at;
  const Tick own_ticks = met_one_round ? std::min(ticks, between(ended_at, now)) : ticks;
  if (own_ticks > slot.max_ticks) slot.SetLongest(own_ticks, internal::SiteOfCaller(caller));
}

void CountSampledCalls(internal::Frame& turn) noexcept {
  for (std::size_t kind = 0; kind < kCallKindCount; ++kind) {
    if (sampled_calls.counts[kind] == 0) continue;
    internal::BucketSlot& slot = UseBucket(turn, static_cast<CallKind>(kind));
    slot.count += sampled_calls.counts[kind];
  }
  StopSampling();
}

void StopSampling() noexcept { sampled_calls = {}; }

}  // namespace dwell::preload
