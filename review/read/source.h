// The files to read, and their bytes in chunks of whole lines.

#ifndef DWELL_REVIEW_READ_SOURCE_H_
#define DWELL_REVIEW_READ_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "review/read/split_lines.h"

struct archive;

namespace dwell::review {

struct InputFile {
  std::string path;         // "-" for stdin.
  std::uint64_t bytes = 0;  // On disk; 0 for a pipe.
  bool from_folder = false;
};

// A folder stands for the files under it whose names hold ".jsonl", ".json" or ".log". A file that
// is named twice is read once. Dumps, which lie among the logs, are passed over.
absl::StatusOr<std::vector<InputFile>> FindInputs(const std::vector<std::string>& paths);

// One file, plain or compressed. For one thread at a time.
class Source {
 public:
  explicit Source(const std::string& path);

  // The next whole lines, in `buffer`, with kLinePadding bytes after them; empty at the end. Where
  // the chunks are cut depends only on the file. Lines that were split are joined. An overlong line
  // comes cut to just past kMaxLineBytes.
  std::string_view Next(std::string& buffer);

  std::uint64_t bytes_read() const;  // From the disk.
  // Why the file could not be read to its end, if so.
  const std::string& failure() const { return failure_; }

 private:
  std::string_view NextAsWritten(std::string& buffer);
  std::size_t Fill(char* into, std::size_t size);
  void Fail();

  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool ended_ = false;
  std::string_view block_;  // What is left of the last block from the archive.
  std::string carried_;     // The start of a line that the last chunk cut.
  SplitLines split_lines_;
  std::string joined_;
  std::string failure_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_READ_SOURCE_H_
