// `dwell report --html`: one page that needs no network.
//
// The page is the files of this folder around one JSON value. Each *_data.cc writes a part of that
// value, scripts/data.js gives its types, and the other scripts draw it. They never see a record,
// and they put text only into text nodes.

#ifndef DWELL_REVIEW_RENDER_PAGE_REPORT_HTML_H_
#define DWELL_REVIEW_RENDER_PAGE_REPORT_HTML_H_

#include <cstddef>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "review/analyse/report.h"
#include "review/render/page/page_tables.h"
#include "review/symbols/symbolizer.h"

namespace dwell::review {

// How many incidents a report for a page should keep.
inline constexpr std::size_t kIncidentsOnPage = 1000;

// The command line that the page came from, for the commands that it offers.
struct PageSource {
  std::vector<std::string> logs;  // "-" for one that cannot be read again.
  std::vector<std::string> binaries;
  std::vector<std::pair<std::string, std::string>> filters;  // Each flag, and its value.
};

void RenderHtml(const Report& report, const PageTables& tables, const PageSource& source,
                Symbolizer& symbolizer, std::ostream& out);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_PAGE_REPORT_HTML_H_
