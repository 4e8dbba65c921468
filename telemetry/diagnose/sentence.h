// Puts a diagnosis into one plain sentence. The host's names are left as they are.

#ifndef DWELL_TELEMETRY_DIAGNOSE_SENTENCE_H_
#define DWELL_TELEMETRY_DIAGNOSE_SENTENCE_H_

#include <string>

#include "dwell/snapshot.h"
#include "telemetry/diagnose/blame.h"
#include "telemetry/diagnose/measurement.h"
#include "telemetry/diagnose/verdict.h"
#include "telemetry/gather/evidence.h"
#include "telemetry/observe/running_event.h"
#include "telemetry/state/names.h"

namespace dwell::internal {

// All that is known of one event that has ended.
struct DiagnosedEvent {
  const Capture& capture;
  const Measurement& measurement;
  Diagnosis diagnosis;
  format::DelayCause delay_cause = format::DelayCause::kUnknown;  // For Verdict::kQueued.
  double delay_runqueue_us = 0;                                   // Of the first event of its wave.
};

struct SlowEvent : DiagnosedEvent {
  Evidence evidence;
  EventStats typical;         // Of its type on its resource, since Start.
  std::vector<Blame> blames;  // One for each of its causes.
  bool is_outside = false;    // Under `dwell run`, whose user has named no event or bucket.
};

// "blocked 30.0 ms of 30.1 ms in alloc (pool.cc:88), waiting on a futex; alloc usually takes 2 us"
std::string Sentence(const SlowEvent& slow, const Names& names, TickRate rate);

// "not ended after 160 ms in alloc, waiting on a futex"
std::string Sentence(const RunningEvent& event, const Blame& blame, const Names& names,
                     TickRate rate);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_DIAGNOSE_SENTENCE_H_
