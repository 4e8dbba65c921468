// The tables behind `dwell report`, put together.

#ifndef DWELL_REVIEW_ANALYSE_REPORT_H_
#define DWELL_REVIEW_ANALYSE_REPORT_H_

#include <vector>

#include "review/analyse/backlogs.h"
#include "review/analyse/coverage.h"
#include "review/analyse/filter.h"
#include "review/analyse/flows.h"
#include "review/analyse/groups.h"
#include "review/analyse/latencies.h"
#include "review/analyse/overview.h"
#include "review/analyse/resources.h"
#include "review/analyse/unfinished.h"
#include "review/read/log_reader.h"

namespace dwell::review {

struct Report {
  // Keeps the worst `most_incidents`. read(tables...) fills the tables through `filter`, and
  // returns a ReadOutcome.
  template <typename Read>
  static Report Of(const Filter& filter, std::size_t most_incidents, const Read& read,
                   const std::string& by = "") {
    Report report{.filter = filter, .groups = Groups(by)};
    Incidents incidents(most_incidents);
    Unfinished unfinished(filter);
    Coverage coverage;
    report.read = read(report.overview, report.latencies, report.backlogs, report.flows,
                       report.groups, report.resources, incidents, unfinished, coverage);
    report.missing = coverage.MissingSince(filter.since_us);
    report.unfinished = unfinished.OldestFirst();
    report.Rank(incidents, most_incidents);
    return report;
  }

  // A filter on verdicts or tags is in force, which summaries and losses know nothing of.
  bool events_chosen() const { return filter.ChoosesAmongEvents(); }

  // These count those whose lines are missing too, unless a filter might have left them out.
  std::uint64_t slow_events() const;
  std::uint64_t all_events() const;
  std::uint64_t slow_flows() const;

  Filter filter;
  ReadOutcome read;
  Overview overview;
  Latencies latencies;
  Backlogs backlogs;
  Flows flows;
  Groups groups = Groups();
  Resources resources;
  Coverage::Missing missing;
  std::vector<Incident> unfinished;
  std::vector<Incident> incidents;  // Hangs first, and then the worst.

 private:
  void Rank(const Incidents& ended, std::size_t most);
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_REPORT_H_
