#include "cli/export/follower.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "cli/command.h"
#include "telemetry/format/text.h"

namespace dwell::cli {

bool Follower::ReadToEnd(const std::function<bool(const review::Record&)>& consume) {
  file_.clear();
  for (char c = 0; file_.get(c);) {
    ++bytes_read_;
    if (c != '\n') {
      if (line_.size() <= review::kMaxLineBytes) line_ += c;
      continue;
    }
    std::string line = std::exchange(line_, {});
    const std::size_t size = line.size();
    line.append(review::kLinePadding, '\0');
    const review::ParsedLine parsed = parser_.Parse({line.data(), size});
    ++lines_read_;
    if (parsed.version > format::kLogVersion)
      throw Exit(fmt::format("{}:{}: this is log format version {}; upgrade dwell",
                             format::Printable(path_), lines_read_, parsed.version));
    if (!parsed.fault.empty())
      Warn(fmt::format("skipped {}:{}: {}", format::Printable(path_), lines_read_, parsed.fault));
    if (parsed.record && !consume(*parsed.record)) return false;
  }
  return true;
}

// The path is looked at first, so that all which was written to the old file is read.
void Follower::ReadNew(const std::function<bool(const review::Record&)>& consume) {
  struct stat now {};
  const bool exists = stat(path_.c_str(), &now) == 0;
  const bool is_another =
      exists && (now.st_ino != inode_ || static_cast<std::uint64_t>(now.st_size) < bytes_read_);
  if ((file_.is_open() && !ReadToEnd(consume)) || !is_another) return;

  file_ = std::ifstream(path_, std::ios::binary);
  if (!S_ISREG(now.st_mode) || !file_)
    throw Exit("cannot follow " + format::Printable(path_) +
               ", which is not a file that can be read");
  inode_ = now.st_ino;
  bytes_read_ = lines_read_ = 0;
  line_.clear();
  ReadToEnd(consume);
}

}  // namespace dwell::cli
