// What `dwell show` prints of the evidence that was gathered while an event ran.

#ifndef DWELL_REVIEW_RENDER_EVIDENCE_TEXT_H_
#define DWELL_REVIEW_RENDER_EVIDENCE_TEXT_H_

#include <ostream>

#include "review/symbols/symbolizer.h"
#include "telemetry/format/evidence_records.h"

namespace dwell::review {

// A sentence for `stacks_missing`; empty if that is.
std::string MissingStacksText(std::string_view reason);

void PrintGathered(const format::Gathered& gathered, Symbolizer& symbolizer, std::ostream& out);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_EVIDENCE_TEXT_H_
