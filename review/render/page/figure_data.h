// The figures that come from summaries: the heat map, and the tables of hosts, event types, spans,
// flows and keys. Each is written whole, as the text report has it, and in slices.

#ifndef DWELL_REVIEW_RENDER_PAGE_FIGURE_DATA_H_
#define DWELL_REVIEW_RENDER_PAGE_FIGURE_DATA_H_

#include "review/render/page/page_tables.h"
#include "review/render/page/page_writer.h"

namespace dwell::review {

void WriteFigures(const Report& report, const PageTables& tables, PageWriter& page);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_PAGE_FIGURE_DATA_H_
