// Collects what the scanner and the gatherer know of the time around an event.

#ifndef DWELL_TELEMETRY_REPORT_CIRCUMSTANCES_H_
#define DWELL_TELEMETRY_REPORT_CIRCUMSTANCES_H_

#include "telemetry/diagnose/measurement.h"
#include "telemetry/diagnose/verdict.h"
#include "telemetry/report/report_context.h"

namespace dwell::internal {

Circumstances CircumstancesOf(const Capture& capture, const Measurement& measurement,
                              const ReportContext& context);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_CIRCUMSTANCES_H_
