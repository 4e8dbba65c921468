// The lanes of an incident or of a death: from its dump if that is at hand, or else from its
// record.

#ifndef DWELL_REVIEW_RENDER_PAGE_LANE_DATA_H_
#define DWELL_REVIEW_RENDER_PAGE_LANE_DATA_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "review/analyse/dumps.h"
#include "review/analyse/lanes.h"
#include "review/render/page/page_writer.h"

namespace dwell::review {

// Each Write writes `lanes`. Dumps have a fixed share of the page, so call it for the worst first.
class LaneWriter {
 public:
  LaneWriter(const std::vector<std::string>& logs, const Dumps& dumps, PageWriter& page)
      : finder_(logs), dumps_(dumps), page_(page) {}

  void Write(const format::SlowRecord& event);
  void Write(const format::StuckRecord& event, double lasted_us);
  void Write(const ProcessExit& exit);

 private:
  // These say in `note` where the lanes come from, or why there are none.
  std::optional<Lanes> FromDump(const LaneSubject& subject, std::string_view named,
                                std::string& note);
  const Dump* Load(std::string_view name, std::string& note);

  // The page's times count from `zero_us`.
  void Write(const std::optional<Lanes>& lanes, double zero_us, bool is_from_dump,
             const std::string& note);

  const DumpFinder finder_;
  const Dumps& dumps_;
  PageWriter& page_;
  std::size_t bytes_ = 0;  // Of the lanes from dumps.
  std::size_t reads_ = 0;
  std::string loaded_name_;
  absl::StatusOr<Dump> loaded_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_PAGE_LANE_DATA_H_
