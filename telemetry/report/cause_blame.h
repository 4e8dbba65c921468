// Matches each cause of a slow event with the evidence that goes with it.

#ifndef DWELL_TELEMETRY_REPORT_CAUSE_BLAME_H_
#define DWELL_TELEMETRY_REPORT_CAUSE_BLAME_H_

#include <vector>

#include "telemetry/diagnose/sentence.h"
#include "telemetry/report/culprits.h"

namespace dwell::internal {

std::vector<Blame> BlameEachCause(const SlowEvent& slow, const WatchedProcess& process,
                                  const ReportContext& context, Culprits& culprits);

// That of the first cause that has any.
CodePath LeadingCode(const SlowEvent& slow);

// Gives `fields` a reason, unless it has one or has the stack that the leading cause calls for.
void ExplainMissingStack(const SlowEvent& slow, format::Gathered& fields);

// For a thread that ran, and that nothing kept from being sampled.
std::string_view WhyNoSample(const Evidence& evidence, bool ran_in_kernel);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_CAUSE_BLAME_H_
