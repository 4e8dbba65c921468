// Makes the record of a slow flow, and links it to the slow events that it met.

#ifndef DWELL_TELEMETRY_REPORT_FLOW_RECORDS_H_
#define DWELL_TELEMETRY_REPORT_FLOW_RECORDS_H_

#include <list>
#include <string>

#include "telemetry/format/flow_records.h"
#include "telemetry/report/recent_stalls.h"
#include "telemetry/report/report_context.h"

namespace dwell::internal {

// The slow event that explains the flow's longest part; empty if there is none.
std::optional<format::FlowIncident> StallBehind(const EndedFlow& flow, const RecentStalls& stalls,
                                                TickRate rate);

// Whether the event of one of its stages has yet to end.
bool HasRunningStage(const EndedFlow& flow, Segment segment);

// It owns the text that its record refers to.
class SlowFlow {
 public:
  SlowFlow(const FlowCapture& capture, const WatchedProcess& process, const RecentStalls& stalls,
           const ReportContext& context);
  SlowFlow(const SlowFlow&) = delete;

  // It lacks its number and its incident.
  format::SlowFlowRecord record;

 private:
  std::string_view Keep(std::string text) { return texts_.emplace_back(std::move(text)); }
  std::string_view WaitName(std::uint8_t waited_for) const;
  format::Stage StageAt(std::size_t index);
  std::string Where(const FlowPart& part) const;
  std::string Sentence() const;

  const EndedFlow& flow_;
  const WatchedProcess& process_;
  const RecentStalls& stalls_;
  const ReportContext& context_;
  std::list<std::string> texts_;
};

// These refer to their arguments.
format::FlowFigures FiguresOf(const FlowStats& stats, bool with_bins);
format::FlowSummaryRecord SummaryOf(const RecordClock& clock, const format::RunIdentity& run,
                                    const FlowStats& lifetime, const FlowStats& interval, Tick from,
                                    Tick to);
format::KeyFigures FiguresOf(const KeyStats& stats, bool with_bins);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_FLOW_RECORDS_H_
