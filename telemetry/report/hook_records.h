// Copies a record of the log into the form that Options::on_slow is given. `json` is its line.

#ifndef DWELL_TELEMETRY_REPORT_HOOK_RECORDS_H_
#define DWELL_TELEMETRY_REPORT_HOOK_RECORDS_H_

#include "dwell/slow_record.h"
#include "telemetry/format/flow_records.h"

namespace dwell::internal {

SlowRecord ForHook(const format::SlowRecord& event, std::string_view json);
SlowRecord ForHook(const format::SlowFlowRecord& flow, std::string_view json);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_HOOK_RECORDS_H_
