// Turns ticks into the times that records hold. For one thread.

#ifndef DWELL_TELEMETRY_REPORT_RECORD_CLOCK_H_
#define DWELL_TELEMETRY_REPORT_RECORD_CLOCK_H_

#include "dwell/environment.h"
#include "telemetry/clock/calibration.h"
#include "telemetry/clock/tick_clock.h"
#include "telemetry/format/origin.h"
#include "telemetry/segment/last_moments.h"

namespace dwell::internal {

class RecordClock {
 public:
  RecordClock(Os& os, TickRate rate) : os_(os), rate_(rate) { Synchronize(); }
  // For a run that is over.
  RecordClock(Os& os, TickRate rate, const ClockAnchor& anchor)
      : os_(os), rate_(rate), anchor_(anchor) {}

  const ClockAnchor& anchor() const { return anchor_; }

  // Follows the wall clock's steps, and the drift of the ticks.
  void Synchronize();

  std::int64_t MonotonicNs(Tick time) const;
  format::MonotonicUs MonotonicUs(Tick time) const {
    return static_cast<double>(MonotonicNs(time)) / 1e3;
  }
  format::UtcTime Utc(Tick time) const {
    return {std::max<std::int64_t>(MonotonicNs(time) + anchor_.wall_offset_ns, 0) / 1000};
  }
  format::Us Us(Tick ticks) const { return rate_.Us(ticks); }

  // Fills in the fields that every line has.
  void Stamp(format::Origin& record, const format::RunIdentity& run, Tick time) const {
    record = {run, Utc(time)};
  }

 private:
  Os& os_;
  const TickRate rate_;
  ClockAnchor anchor_{};
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_RECORD_CLOCK_H_
