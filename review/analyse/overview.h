// Who wrote the logs and when, how many events were slow and why, and what was lost.

#ifndef DWELL_REVIEW_ANALYSE_OVERVIEW_H_
#define DWELL_REVIEW_ANALYSE_OVERVIEW_H_

#include <array>
#include <cstdint>
#include <string>
#include <tuple>

#include "review/analyse/processes.h"
#include "review/analyse/sums.h"
#include "telemetry/format/flow_records.h"

namespace dwell::review {

struct RunInfo {
  RunInfo& operator+=(const RunInfo& other);

  std::int64_t pid = 0;
  std::string program;
  bool has_events = false;  // A header passes every filter on time, so a run may have none.
  ByName<double> health;    // The highest value of each counter.
};

// The time that events of one type lost for one reason, at one place in the code.
struct Cause {
  void Add(double took_us, std::int64_t time_us, std::string_view host, std::string_view on = "",
           std::string_view detail = "");
  Cause& operator+=(const Cause& other);

  std::uint64_t count = 0;
  ExactSum total_us;
  double worst_us = 0;
  // As the worst time had them.
  std::string worst_on;
  std::string worst_detail;
  std::int64_t first_time_us = INT64_MAX;
  std::int64_t last_time_us = INT64_MIN;
  ByName<std::uint64_t> hosts;  // How often on each.
};

struct Overview {
  // The verdict, the event type, then the bucket or kInDelay, its file and its line. For events
  // that were late with no culprit, the delay's cause stands in place of the bucket. Then come the
  // host's function, the obstacle, and the request's verb.
  using CauseKey = std::tuple<format::Verdict, std::string, std::string, std::string, std::int64_t,
                              std::string, format::Obstacle, std::string>;
  using RunKey = std::tuple<std::string, std::string>;  // The host and the run.

  void Add(const format::SlowRecord& event);
  void Add(const format::ProfileRecord& event);
  void Add(const format::StuckRecord& event);
  void Add(const format::SummaryRecord& summary);
  void Add(const format::LossRecord& loss);
  void Add(const format::FlowOrigin& flow) { Cover(flow, flow.time.us); }
  void Add(const format::HeaderRecord& header);
  void Add(const format::HealthRecord& health);
  void Add(const format::ExitRecord& exit) { processes.Add(exit); }
  void Add(const format::UnmeasuredRecord& process) { processes.Add(process); }
  void Merge(const Overview& other);

  std::uint64_t slow_total() const { return slow_records + suppressed + dropped; }

  std::uint64_t Total(format::HealthCounter counter) const;

  Table<RunKey, RunInfo> runs;
  bool is_from_outside = false;  // Some run with events was under `dwell run`.
  ExactSum unmeasured_us;
  std::int64_t first_time_us = INT64_MAX;
  std::int64_t last_time_us = INT64_MIN;
  std::uint64_t events = 0;  // From summaries.
  std::uint64_t summaries = 0;
  std::uint64_t slow_records = 0;
  std::uint64_t profile_records = 0;
  std::uint64_t suppressed = 0;
  std::uint64_t dropped = 0;
  std::uint64_t profile_dropped = 0;
  std::array<std::uint64_t, format::kVerdictNames.size()> verdicts{};
  Table<CauseKey, Cause> causes;
  Processes processes;

 private:
  RunInfo& RunOf(const format::Origin& origin);
  void Cover(const format::Origin& origin, std::int64_t from_us);
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_OVERVIEW_H_
