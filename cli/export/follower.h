// Reads a log that is being written, through its rotations.

#ifndef DWELL_CLI_EXPORT_FOLLOWER_H_
#define DWELL_CLI_EXPORT_FOLLOWER_H_

#include <sys/types.h>

#include <fstream>
#include <functional>
#include <string>

#include "review/read/line_parser.h"

namespace dwell::cli {

class Follower {
 public:
  // The file need not be there yet.
  explicit Follower(std::string path) : path_(std::move(path)) {}

  // Calls consume(record) for each whole line that is new, for as long as that returns true.
  void ReadNew(const std::function<bool(const review::Record&)>& consume);

 private:
  // False if `consume` has had enough.
  bool ReadToEnd(const std::function<bool(const review::Record&)>& consume);

  const std::string path_;
  std::ifstream file_;
  ino_t inode_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t lines_read_ = 0;
  std::string line_;  // As far as it has been written.
  review::LineParser parser_{review::Detail::kOfEvents};
};

}  // namespace dwell::cli

#endif  // DWELL_CLI_EXPORT_FOLLOWER_H_
