// The flame graph and the hottest lines, of all records or of one.

#ifndef DWELL_REVIEW_RENDER_PAGE_CODE_DATA_H_
#define DWELL_REVIEW_RENDER_PAGE_CODE_DATA_H_

#include "review/render/page/page_writer.h"
#include "review/symbols/symbolizer.h"

namespace dwell::review {

// Writes `code`.
void WriteCode(const CodeTimes& times, Symbolizer& symbolizer, PageWriter& page);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_PAGE_CODE_DATA_H_
