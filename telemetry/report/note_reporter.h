// Writes the host's marks, changes of settings, and dwell's own notices.

#ifndef DWELL_TELEMETRY_REPORT_NOTE_REPORTER_H_
#define DWELL_TELEMETRY_REPORT_NOTE_REPORTER_H_

#include <string>

#include "telemetry/report/dump_reporter.h"

namespace dwell::internal {

class NoteReporter {
 public:
  NoteReporter(ReportContext& context, DumpReporter& dumps);

  // Takes what the host has posted: marks, and requests for a dump.
  void Round();
  void Write(const Note& note);
  // Tells people of something that dwell cannot do, in a readable line and in a mark.
  void WriteNotice(const std::string& text);

  // Each of these two says it once, if it has happened.
  void TellOfLimit();
  void TellOfFullFile();
  // Only the end of a run can show that a threshold was set for nothing.
  void TellOfUnusedThresholds();

 private:
  void Take(const Note& note, std::uint64_t number);

  ReportContext& context_;
  DumpReporter& dumps_;
  TokenBucket tokens_;
  bool told_of_limit_ = false;
  bool told_of_full_file_ = false;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_NOTE_REPORTER_H_
