// The records of a log, as analysers get them. Their text is a view of the line being read, so an
// analyser copies what it keeps.

#ifndef DWELL_REVIEW_READ_RECORDS_H_
#define DWELL_REVIEW_READ_RECORDS_H_

#include <cstdint>
#include <string_view>
#include <variant>

#include "telemetry/format/dump_records.h"
#include "telemetry/format/event_records.h"
#include "telemetry/format/flow_records.h"
#include "telemetry/format/run_records.h"

namespace dwell::review {

template <typename Kind>
struct Logged : Kind {
  std::string_view json;  // The record itself, without any prefix.
};

template <typename... Kinds>
using OneOf = std::variant<const Logged<Kinds>*...>;

// Every kind that this version reads, the commonest first.
using Record =
    OneOf<format::SlowRecord, format::ProfileRecord, format::SummaryRecord, format::StuckRecord,
          format::LossRecord, format::VictimsRecord, format::HeaderRecord, format::MarkRecord,
          format::ChangeRecord, format::HealthRecord, format::ExitRecord, format::UnmeasuredRecord,
          format::StuckEndRecord, format::BacklogRecord, format::SlowFlowRecord,
          format::FlowLossRecord, format::FlowSummaryRecord, format::KeySummaryRecord,
          format::DumpRecord>;

// Null if the record is of another kind.
template <typename Kind>
const Logged<Kind>* GetIf(const Record& record) {
  const auto* const* found = std::get_if<const Logged<Kind>*>(&record);
  return found != nullptr ? *found : nullptr;
}

// Which records get their fields that are marked kDetail. Those are most of a line.
enum class Detail : std::uint8_t { kNone, kOfEvents, kOfAll };

}  // namespace dwell::review

#endif  // DWELL_REVIEW_READ_RECORDS_H_
