#ifndef DWELL_REVIEW_ANALYSE_FILTER_H_
#define DWELL_REVIEW_ANALYSE_FILTER_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "review/read/records.h"

namespace dwell::review {

// Which records to analyse. An empty list lets all through.
//
// Summaries and losses know neither verdicts nor tags, so those two choose among events only. A
// summary passes if any of its interval is in the time range.
struct Filter {
  // By host, run, resource and event type.
  bool IsInScope(const Record& record) const;
  // By time, verdict and tags.
  bool Chooses(const Record& record) const;

  bool ChoosesTimes() const { return since_us != INT64_MIN || until_us != INT64_MAX; }
  bool ChoosesAmongEvents() const { return !verdicts.empty() || !tags.empty(); }

  std::int64_t since_us = INT64_MIN;
  std::int64_t until_us = INT64_MAX;
  std::vector<std::string> hosts;
  std::vector<std::string> runs;  // The start of each is enough.
  std::vector<std::int64_t> resources;
  std::vector<std::string> resource_names;  // A record may match either list.
  std::vector<std::string> events;
  std::vector<std::string> flows;  // With any, events are left out.
  std::vector<format::Verdict> verdicts;
  std::vector<std::pair<std::string, std::string>> tags;  // An event must have all of them.
  bool is_implied = false;                                // The user gave none of this.
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_FILTER_H_
