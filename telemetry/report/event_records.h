// Fills in the records about one event: slow, event and stuck. Each refers to what it was made
// from.

#ifndef DWELL_TELEMETRY_REPORT_EVENT_RECORDS_H_
#define DWELL_TELEMETRY_REPORT_EVENT_RECORDS_H_

#include <list>

#include "telemetry/diagnose/sentence.h"
#include "telemetry/format/event_records.h"
#include "telemetry/report/record_clock.h"
#include "telemetry/state/run_state.h"

namespace dwell::internal {

class EventRecords {
 public:
  EventRecords(const RecordClock& clock, const Names& names, const CounterSetup& counters)
      : clock_(clock), names_(names), counter_setup_(counters), counters_(counters.counters()) {}

  format::ProfileRecord Profile(const format::RunIdentity& run, const DiagnosedEvent& event) const;
  // These two leave `why` and `gathered` to the caller.
  format::SlowRecord Slow(const format::RunIdentity& run, const SlowEvent& slow) const;
  format::StuckRecord Stuck(const format::RunIdentity& run, const RunningEvent& event) const;

  format::OtherEvent Other(const PastEvent& past) const;
  const RecordClock& clock() const { return clock_; }

 private:
  void FillEvent(const format::RunIdentity& run, const DiagnosedEvent& event,
                 format::ProfileRecord& record) const;
  void FillParts(const Capture& capture, format::ProfileRecord& record) const;
  void FillCounters(const Measurement& measurement, format::ProfileRecord& record) const;
  format::Wave WaveOf(const DiagnosedEvent& event) const;

  const RecordClock& clock_;
  const Names& names_;
  const CounterSetup& counter_setup_;
  const std::vector<CounterSetup::Counter> counters_;
};

// Adds the event's keys to its tags. Returns the text that those refer to.
[[nodiscard]] std::list<std::string> AddKeys(const CaptureHead& head, Statistics& statistics,
                                             const Names& names, format::ProfileRecord& record);

// "slow put #9f3c51d2:2:912004 (resource 1, topic=a): ...". `dwell show --id` takes that id.
std::string ReadableLine(Segment segment, std::string_view kind, const format::EventOrigin& event,
                         const format::Named<std::string_view>& tags, std::string_view why);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_EVENT_RECORDS_H_
