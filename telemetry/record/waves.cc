#include "telemetry/record/waves.h"

#include "telemetry/record/history.h"

namespace dwell::internal {
namespace {

using format::DelayCause;

// How much of the wait `other` ran for. An event that encloses the late one did not hold it up.
Tick TicksInWait(const PastEvent& other, const LateEvent& late) {
  if (other.seq == 0 || other.end() > late.event.begin || other.end() <= late.ready_at) return 0;
  return other.end() - std::max(other.begin, late.ready_at);
}

// Whether the thread spent the wait on other events, as far back as it remembers.
bool WasBusy(Segment segment, const ThreadSlot& slot, const LateEvent& late) {
  Tick busy_ticks = 0;
  Tick counted_from = UINT64_MAX;
  Tick since = late.event.begin;
  std::size_t within = 0;
  for (std::size_t age = 1; age <= kRecentEvents; ++age) {
    const PastEvent other = RecentEvent(segment, slot, age);
    if (TicksInWait(other, late) == 0) continue;
    ++within;
    since = std::min(since, std::max(other.begin, late.ready_at));
    if (other.begin >= counted_from) continue;  // It was nested in one that is counted.
    counted_from = other.begin;
    busy_ticks += TicksInWait(other, late);
  }
  if (within < kRecentEvents) since = late.ready_at;
  return within > 0 && busy_ticks >= (late.event.begin - since) / 2;
}

// A wave that keeps growing is no longer the work of its first cause, and a new culprit starts a
// wave of its own.
bool BelongsToWave(const WaveState& wave, const LateEvent& late) {
  const Tick half_delay = late.delay_ticks() / 2;
  return wave.size != 0 && late.ready_at <= wave.ends_at && half_delay <= wave.explains_ticks &&
         !(wave.culprit.seq > wave.lateness.first_seq &&
           TicksInWait(wave.culprit, late) >= half_delay);
}

// Whether the thread waited for a CPU is for the observer to find.
void BeginWave(Segment segment, ThreadSlot& slot, const LateEvent& late) {
  WaveState& wave = slot.waves;
  wave.size = 0;
  wave.explains_ticks = late.delay_ticks();
  wave.lateness = {
      .first_seq = late.event.seq, .wave_ticks = late.delay_ticks(), .culprit = {}, .cause = 0};

  // A slow event keeps the blame, although one that enclosed it ran for longer.
  PastEvent longest = wave.culprit;
  const bool is_to_blame = TicksInWait(longest, late) > late.delay_ticks() / 2;
  for (std::size_t age = 1; age <= kRecentEvents && !is_to_blame; ++age) {
    const PastEvent other = RecentEvent(segment, slot, age);
    if (TicksInWait(other, late) > TicksInWait(longest, late)) longest = other;
  }
  DelayCause cause = DelayCause::kUnknown;
  if (TicksInWait(longest, late) > late.delay_ticks() / 2) {
    cause = DelayCause::kBehindEvent;
    wave.lateness.culprit = longest;
    wave.lateness.wave_ticks = longest.cost_ticks;
    wave.explains_ticks = std::max(wave.explains_ticks, longest.cost_ticks);
  } else if (WasBusy(segment, slot, late)) {
    cause = DelayCause::kBacklog;
  }
  wave.lateness.cause = static_cast<std::uint8_t>(cause);
}

void CountInWave(WaveState& wave, const LateEvent& late) {
  const bool first = wave.size == kRecordedPerWave + 1;
  WaveCount& count = wave.counts[(wave.newest_count += first ? 1 : 0) % std::size(wave.counts)];
  if (first) {
    count.first_seq.store(wave.lateness.first_seq, std::memory_order_relaxed);
    count.culprit_seq.store(wave.lateness.culprit.seq, std::memory_order_relaxed);
    count.cause.store(wave.lateness.cause, std::memory_order_relaxed);
    count.resource.store(late.event.id.resource(), std::memory_order_relaxed);
    count.wave_ticks.store(wave.lateness.wave_ticks, std::memory_order_relaxed);
  }
  if (first || late.delay_ticks() > count.max_delay_ticks.load(std::memory_order_relaxed)) {
    count.max_delay_ticks.store(late.delay_ticks(), std::memory_order_relaxed);
  }
  count.count.fetch_add(1, std::memory_order_release);  // Pairs with the exchange in LossCounter.
}

}  // namespace

bool AddToWave(Segment segment, ThreadSlot& slot, const LateEvent& late) noexcept {
  WaveState& wave = slot.waves;
  if (!BelongsToWave(wave, late)) BeginWave(segment, slot, late);
  wave.ends_at = late.event.end();
  if (++wave.size <= kRecordedPerWave) return true;
  CountInWave(wave, late);
  return false;
}

}  // namespace dwell::internal
