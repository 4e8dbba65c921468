// Reads files, and the chunks of a large file, side by side on a pool of threads.

#ifndef DWELL_REVIEW_READ_LOG_READER_H_
#define DWELL_REVIEW_READ_LOG_READER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "review/read/records.h"

namespace dwell::review {

struct ReadOptions {
  std::vector<std::string> paths;
  std::size_t threads = 1;
  Detail detail = Detail::kNone;
  // Called now and then, by one thread at a time. `total` is 0 for a pipe.
  std::function<void(std::uint64_t bytes_done, std::uint64_t total)> progress;
};

// What could not be read. It doesn't depend on the number of threads.
struct ReadOutcome {
  static constexpr std::size_t kMaxLocated = 10;

  std::uint64_t skipped_lines = 0;
  std::uint64_t damaged_lines = 0;    // Those of them that seem to have held a record.
  std::uint64_t files_cut = 0;        // Unreadable from some point on.
  std::vector<std::string> skipped;   // The first few, as "file:line: cause".
  std::vector<std::string> warnings;  // About whole files.
};

// Calls consume(thread, record) for every record, in no order. `thread` is below `options.threads`.
// It fails if there is no record at all, or one of a newer format. What `consume` throws, it
// throws.
absl::StatusOr<ReadOutcome> ReadLogs(
    const ReadOptions& options, const std::function<void(std::size_t, const Record&)>& consume);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_READ_LOG_READER_H_
