// The engine's side of SampledCalls, which turn.h explains.

#ifndef DWELL_TELEMETRY_PRELOAD_CHEAP_CALLS_H_
#define DWELL_TELEMETRY_PRELOAD_CHEAP_CALLS_H_

#include "dwell/internal/frame.h"

namespace dwell::preload {

// Adds the calls that were only counted to the turn's buckets, and stops sampling.
void CountSampledCalls(internal::Frame& turn) noexcept;

void StopSampling() noexcept;

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_CHEAP_CALLS_H_
