#include "telemetry/report/record_clock.h"

#include <algorithm>
#include <cmath>

namespace dwell::internal {
namespace {

// Smaller errors are left alone, so that times from one round agree exactly with the next round's.
constexpr std::int64_t kToleratedErrorNs = 100'000;

}  // namespace

void RecordClock::Synchronize() {
  CurrentTicks ticks;
  const ClockPair now = ReadClockPair(ticks, os_);
  if (anchor_.ticks == kNoTick ||
      std::abs(MonotonicNs(now.ticks) - now.monotonic_ns) > kToleratedErrorNs)
    anchor_ = {now.ticks, now.monotonic_ns, anchor_.wall_offset_ns};

  const std::int64_t before_ns = os_.MonotonicNs();
  const std::int64_t offset_ns = os_.WallNs() - before_ns;
  const std::int64_t doubt_ns = os_.MonotonicNs() - before_ns;
  if (std::abs(offset_ns - anchor_.wall_offset_ns) > kToleratedErrorNs + doubt_ns)
    anchor_.wall_offset_ns = offset_ns;
}

std::int64_t RecordClock::MonotonicNs(Tick time) const {
  const auto ticks = static_cast<double>(static_cast<std::int64_t>(time - anchor_.ticks));
  return anchor_.monotonic_ns +
         std::llround(std::clamp(ticks * (1e9 / rate_.per_second), -0x1p61, 0x1p61));
}

}  // namespace dwell::internal
