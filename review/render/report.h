// The renderers of `dwell report`. A renderer reads only tables.

#ifndef DWELL_REVIEW_RENDER_REPORT_H_
#define DWELL_REVIEW_RENDER_REPORT_H_

#include <ostream>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "review/analyse/report.h"

namespace dwell::review {

// The findings in plain words, most important first. Names from the log are as they were written.
std::vector<std::string> Findings(const Report& report);

// The one of them that says how many events were slow, and what the report covers.
std::string ScaleFinding(const Report& report);

// What the report does not cover, as phrases.
std::vector<std::string> NotCovered(const Report& report);

// Such as "was still stuck when its process was killed".
std::string_view FateText(Fate fate);

// `top` is how many incidents to list, and in the text how many processes.
void RenderText(const Report& report, std::size_t top, std::ostream& out);
nlohmann::ordered_json ReportJson(const Report& report, std::size_t top);
void RenderJson(const Report& report, std::size_t top, std::ostream& out);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_REPORT_H_
