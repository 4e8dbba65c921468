// Dumps are copied between machines, and named by logs that anyone may have written.

#include <sstream>

#include "review/render/chrome_trace.h"
#include "telemetry/format/record_writer.h"
#include "tests/fuzz/targets.h"
#include "tests/support/logs.h"

namespace dwell::fuzz {

void Dumps(const std::string& bytes) {
  const absl::StatusOr<review::Dump> dump = review::Dump::Parse(bytes, "a.dump");
  if (!dump.ok()) return RequirePrintable(std::string(dump.status().message()));
  std::string last;
  dump->ForEachRecord(
      [&last](const format::HistoryRecord& event) { last = format::LineOf(event); });
  Require(last.empty() || test::Json::accept(last), "an event is JSON", last);

  review::Tracks tracks(20);
  tracks.AddDump(*dump, {});
  std::ostringstream trace;
  review::RenderChromeTrace(tracks, {}, {}, std::nullopt, trace);
  Require(test::Json::accept(trace.str()), "the timeline is JSON", trace.str());
}

}  // namespace dwell::fuzz
