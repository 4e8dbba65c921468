// Names the main cause of a slow event. It is arithmetic on what was measured.

#ifndef DWELL_TELEMETRY_DIAGNOSE_VERDICT_H_
#define DWELL_TELEMETRY_DIAGNOSE_VERDICT_H_

#include <optional>

#include "telemetry/diagnose/accounting.h"
#include "telemetry/diagnose/capture.h"
#include "telemetry/format/vocabulary.h"

namespace dwell::internal {

// How much of a stretch of time the whole process was held up.
struct Interference {
  Tick paused_ticks = 0;
  std::optional<Tick> throttled_ticks;  // Empty where no cgroup can be read.
};

struct Diagnosis {
  format::Verdict verdict = format::Verdict::kUnknown;
  // How much of the cost the verdict explains; for kQueued, the delay.
  std::optional<double> explained_us;
  // These cover the cost; for kQueued, the delay.
  double paused_us = 0;
  std::optional<double> throttled_us;
  // The bucket with the most time, unless more was in nested events or in no bucket.
  std::optional<BucketUse> worst_bucket;
};

// `interference` is for the cost, or for the delay of an event that was only late.
Diagnosis Diagnose(const Capture& capture, const Accounting& time, const Interference& interference,
                   TickRate rate);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_DIAGNOSE_VERDICT_H_
