// Fills in the records about a run as a whole, and the parts of them that control replies share.
// Each refers to what it was made from.

#ifndef DWELL_TELEMETRY_REPORT_RUN_RECORDS_H_
#define DWELL_TELEMETRY_REPORT_RUN_RECORDS_H_

#include <string>

#include "telemetry/format/run_records.h"
#include "telemetry/observe/run_setup.h"
#include "telemetry/report/record_clock.h"
#include "telemetry/state/run_state.h"

namespace dwell::internal {

format::Settings SettingsOf(const ModesAndThresholds& settings);
format::Figures FiguresOf(const Distribution& distribution, bool with_bins);
format::SeriesFigures FiguresOf(const EventStats& stats, bool with_bins);

std::string HeaderLine(const RunSetup& setup, RunState& state, const WatchedProcess& process);

format::SummaryRecord SummaryOf(const RecordClock& clock, const format::RunIdentity& run,
                                const Statistics::Summary& summary, Tick from, Tick to);

std::string NoteLine(const RecordClock& clock, const format::RunIdentity& run, const Note& note);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_RUN_RECORDS_H_
