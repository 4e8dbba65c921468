// Reads a dump of the history. telemetry/format/dump_records.h describes the file.

#ifndef DWELL_REVIEW_READ_DUMP_READER_H_
#define DWELL_REVIEW_READ_DUMP_READER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "telemetry/format/dump_coding.h"
#include "telemetry/format/dump_records.h"

namespace dwell::review {

struct Dump {
  static constexpr std::size_t kLargestBytes = 256 << 20;

  // Errors start with `name`. A dump that is cut short gives the events that it still holds.
  static absl::StatusOr<Dump> Parse(std::string_view bytes, const std::string& name);
  static absl::StatusOr<Dump> Read(const std::string& path);

  // The wall clock's reading at a time on the monotonic one.
  format::UtcTime UtcOf(double monotonic_us) const;
  // Each event as a record, a thread at a time, in the order in which they ended.
  void ForEachRecord(const std::function<void(const format::HistoryRecord&)>& visit) const;

  format::DumpHead head;
  // For each of `head.threads`, the latest to end first. Every `type` is within `head.types`.
  std::vector<std::vector<format::PackedEvent>> events;
  std::string warning;               // If some are missing.
  std::shared_ptr<const void> text;  // That `head` refers to.
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_READ_DUMP_READER_H_
