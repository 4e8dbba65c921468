// The files that dumps go to, and their cap. Earlier runs' dumps count against it, and the oldest
// go first. Immutable, and so safe from any thread.

#ifndef DWELL_TELEMETRY_SINK_DUMP_FOLDER_H_
#define DWELL_TELEMETRY_SINK_DUMP_FOLDER_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "dwell/environment.h"
#include "dwell/options.h"

namespace dwell::internal {

class DumpFolder {
 public:
  static constexpr std::size_t kMostFiles = 64;
  // As a number: the dump that was recovered after the run's death.
  static constexpr std::uint64_t kLast = UINT64_MAX;

  DumpFolder() = default;
  // `log_file` is absolute, or empty if the log is not a file.
  DumpFolder(const Options::Recorder& options, const std::string& log_file);

  explicit operator bool() const { return !folder_.empty(); }
  // Why it is empty.
  std::string_view WhyNone() const;

  // So that two fit.
  std::uint64_t largest_dump_bytes() const { return max_bytes_ / 2; }

  // As records give it: "dwell.9f3c51d2-3.dump", with the folder unless that is the log's. Empty
  // for the number 0.
  std::string NameOf(std::string_view run, std::uint64_t number) const;
  std::string PathOf(std::string_view name) const;

  // The file appears whole or not at all. It may block. `kept` is the last to make way for it, and
  // `replaced` the first; either may be empty.
  absl::Status Write(Os& os, std::string_view name, std::string_view bytes, std::string_view kept,
                     std::string_view replaced) const;

 private:
  bool IsOurs(std::string_view name) const;
  void MakeRoom(std::uint64_t bytes, std::string_view kept) const;

  std::string folder_;
  std::string stem_;
  bool is_beside_log_ = false;
  std::uint64_t max_bytes_ = 0;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SINK_DUMP_FOLDER_H_
