// The tables behind `dwell report`, and its renderers. A renderer reads only tables.

#ifndef DWELL_REVIEW_RENDER_REPORT_H_
#define DWELL_REVIEW_RENDER_REPORT_H_

#include <cstddef>
#include <ostream>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "review/analyse/heat_map.h"
#include "review/analyse/incidents.h"
#include "review/analyse/latencies.h"
#include "review/analyse/overview.h"
#include "review/read/log_reader.h"
#include "review/symbols/hotspots.h"

namespace dwell::review {

struct Report {
  ReadOutcome read;
  Overview overview;
  Latencies latencies;
  std::vector<Incident> incidents;  // Worst first.
  std::vector<KeptEvent> unfinished;
  // A filter on verdicts or tags is in force, which summaries and losses know nothing of.
  bool events_chosen = false;
};

// The findings in plain words, most important first. Names from the log are as they were written.
std::vector<std::string> Findings(const Report& report);

// `top` is how many incidents to list, and in the text how many processes.
void RenderText(const Report& report, std::size_t top, std::ostream& out);
nlohmann::ordered_json ReportJson(const Report& report, std::size_t top);
void RenderJson(const Report& report, std::size_t top, std::ostream& out);

// One self-contained page, with all of the report's incidents.
void RenderHtml(const Report& report, const HeatMap& heat, const Hotspots& hotspots,
                Symbolizer& symbolizer, std::ostream& out);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_REPORT_H_
