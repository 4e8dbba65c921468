// Writes a record each time the scanner finds an event stuck, and then one that says what became of
// it.

#ifndef DWELL_TELEMETRY_REPORT_STUCK_REPORTER_H_
#define DWELL_TELEMETRY_REPORT_STUCK_REPORTER_H_

#include <deque>
#include <map>

#include "telemetry/report/event_records.h"
#include "telemetry/report/rate_limiter.h"
#include "telemetry/report/report_context.h"

namespace dwell::internal {

class StuckReporter {
 public:
  explicit StuckReporter(ReportContext& context);

  // Returns when it should be called again at the latest, if it should.
  std::optional<std::int64_t> Round(const Progress& progress, std::int64_t now_ns);

  // For the end of an embedded run. The thread that ends it is not stuck, whatever it has open.
  void Finish(int stopping_tid);

 private:
  struct Pending {
    StuckEvent stuck;
    std::int64_t deadline_ns;
  };
  struct Reported {
    RunningEvent event;
    std::shared_ptr<WatchedProcess> process;
  };

  void Take(std::int64_t now_ns);
  void Write(const StuckEvent& stuck, Arrived arrived);
  void WriteEnd(const Reported& reported, std::string_view how);

  ReportContext& context_;
  const EventRecords records_;
  TokenBucket tokens_;
  decltype(Scanner::stuck)::Batch batch_;
  std::deque<Pending> pending_;
  std::map<EventKey, Reported> open_;  // No more than there are frames.
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_STUCK_REPORTER_H_
