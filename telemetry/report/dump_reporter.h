// Takes the dumps that the planner has decided on, and queues them for the log's thread to write.

#ifndef DWELL_TELEMETRY_REPORT_DUMP_REPORTER_H_
#define DWELL_TELEMETRY_REPORT_DUMP_REPORTER_H_

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "telemetry/report/report_context.h"

namespace dwell::internal {

class DumpReporter {
 public:
  explicit DumpReporter(ReportContext& context) : context_(context) {}

  // Returns when it should be called again at the latest, if it should.
  std::optional<std::int64_t> Round(std::int64_t now_ns);
  // Takes the planned dump, if there is one, without waiting until it is due.
  void TakeNow();

  void KeepMark(const Note& mark);
  // For the host. Returns the dump's name, or counts it as lost and returns nothing.
  std::string Request(std::string_view trigger, std::string_view reason);

 private:
  void Take(const DumpPlanner::Plan& plan);

  ReportContext& context_;
  std::vector<Note> marks_;
  bool told_of_no_folder_ = false;
  // Each dump that waits for the log holds a copy.
  const std::shared_ptr<const bool> in_flight_ = std::make_shared<bool>();
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_DUMP_REPORTER_H_
