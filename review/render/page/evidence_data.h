// What was gathered while an event ran: its request, its wait, its locks and its stacks.

#ifndef DWELL_REVIEW_RENDER_PAGE_EVIDENCE_DATA_H_
#define DWELL_REVIEW_RENDER_PAGE_EVIDENCE_DATA_H_

#include "review/render/page/page_writer.h"
#include "review/symbols/symbolizer.h"

namespace dwell::review {

// Writes `evidence`.
void WriteEvidence(const format::Gathered& gathered, Symbolizer& symbolizer, PageWriter& page);

// "EVAL", "3 x GET, SET", or nothing.
std::string CommandsText(const format::Request& request);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_PAGE_EVIDENCE_DATA_H_
