// Ranks the causes of a slow event, and names the leading one. It is arithmetic on what was
// measured.

#ifndef DWELL_TELEMETRY_DIAGNOSE_VERDICT_H_
#define DWELL_TELEMETRY_DIAGNOSE_VERDICT_H_

#include <optional>
#include <vector>

#include "telemetry/diagnose/hold.h"
#include "telemetry/diagnose/places.h"

namespace dwell::internal {

// What is known of an event beyond its capture.
struct Circumstances {
  Interference in_cost;
  Interference in_delay;
  std::optional<Hold>
      hold;  // If the observer found the delay, for an event that had no `ready_at`.
  double forking_us = 0;
};

struct Diagnosis {
  format::Verdict verdict = format::Verdict::kUnknown;
  std::optional<double> explained_us;  // By the verdict, in all of its places.

  // For a delay that the observer found.
  std::optional<format::DelayCause> hold_cause;

  // During the cost; or during the delay, if the event was only late.
  Interference interference;

  // The bucket with the most time, unless more was in nested events or in no bucket.
  std::optional<BucketUse> worst_bucket;

  // Those that matter, with the leading one first.
  std::vector<PlacedCause> causes;
};

Diagnosis Diagnose(const Capture& capture, const Accounting& time,
                   const Circumstances& circumstances, TickRate rate);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_DIAGNOSE_VERDICT_H_
