#include "telemetry/sink/log_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "telemetry/format/text.h"

namespace dwell::internal {
namespace {

constexpr int kFullPipeWaitMs = 100;

std::string Failed(std::string_view action, const std::string& path, int error) {
  return fmt::format("cannot {} the log {}: {}", action, format::Printable(path),
                     std::generic_category().message(error));
}

bool SameFile(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// Such as /dev/stdout, which may lead to a regular file that is not ours to rename.
bool NamesADescriptor(const std::string& path) {
  return path.starts_with("/proc/") || path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
}

bool EndsMidLine(const std::string& path, int log, off_t size) {
  const Descriptor file(OpenAboveFloor(path, O_RDONLY), Purpose::kService);
  char last = '\n';
  if (size == 0 || pread(file.get(), &last, 1, size - 1) != 1 || last == '\n') return false;
  // Another process may be in the middle of its line. An empty write waits for that one to end.
  return write(log, "", 0) != 0 || lseek(file.get(), 0, SEEK_END) == size;
}

}  // namespace

LogFile::LogFile(std::string path, std::uint64_t max_bytes, int files, Os& os, Hooks hooks)
    : path_(std::move(path)),
      max_file_bytes_(max_bytes / files),
      files_(files),
      os_(os),
      hooks_(std::move(hooks)) {}

absl::Status LogFile::Open() {
  Descriptor file(os_.OpenLog(path_), Purpose::kService);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) {
    const int error = errno;
    return absl::UnavailableError(Failed("open", path_, error) +
                                  (error == ENOENT ? "; create its folder first" : ""));
  }
  if (struct stat old{}; file_ && fstat(file_.get(), &old) == 0 && SameFile(old, status))
    return absl::OkStatus();
  file_ = std::move(file);
  is_stream_ = !S_ISREG(status.st_mode) || NamesADescriptor(path_);
  needs_header_ = true;
  torn_ = !is_stream_ && EndsMidLine(path_, file_.get(), status.st_size);
  // Rotating a symbolic link would leave its target to grow. One that appears later may be a trap.
  if (std::error_code error; !std::exchange(has_opened_, true) && !is_stream_ &&
                             std::filesystem::is_symlink(path_, error)) {
    if (std::string target = std::filesystem::canonical(path_, error); !error)
      path_ = std::move(target);
  }
  return absl::OkStatus();
}

// Makes the descriptor the file that the path names now, and returns its size.
std::uint64_t LogFile::FollowPath() {
  if (!file_.IsStillOurs()) file_.Close();
  struct stat ours {};
  struct stat named {};
  if (!file_ || (!is_stream_ && (fstat(file_.get(), &ours) != 0 ||
                                 stat(path_.c_str(), &named) != 0 || !SameFile(ours, named)))) {
    // A daemon that has dropped its privileges may be unable to reopen, yet still able to write.
    if (const absl::Status status = Open(); !status.ok() && !file_) {
      throw WriteFailure(std::string(status.message()), 0);
    }
    fstat(file_.get(), &ours);
  }
  if (is_stream_) return 0;
  if (ours.st_size == 0) {  // New, or truncated by logrotate.
    needs_header_ = true;
    torn_ = false;
  }
  return ours.st_size;
}

void LogFile::Rotate() {
  // Of the processes that share the path, the first to hold the lock rotates it.
  flock(file_.get(), LOCK_EX);
  struct stat ours {};
  struct stat named {};
  int error = 0;
  if (fstat(file_.get(), &ours) == 0 && stat(path_.c_str(), &named) == 0 && SameFile(ours, named)) {
    const auto rotated = [this](int age) { return format::WithInfix(path_, std::to_string(age)); };
    // ext4 writes a whole file out as it is renamed over another, which would hold up the log.
    if (files_ > 1) unlink(rotated(files_ - 1).c_str());
    for (int age = files_ - 1; age > 1; --age)
      std::rename(rotated(age - 1).c_str(), rotated(age).c_str());
    if ((files_ > 1 ? std::rename(path_.c_str(), rotated(1).c_str()) : unlink(path_.c_str())) !=
        0) {
      error = errno;
    }
  }
  flock(file_.get(), LOCK_UN);
  if (error != 0) throw WriteFailure(Failed("rotate", path_, error), 0);
  if (const absl::Status status = Open(); !status.ok()) {
    throw WriteFailure(std::string(status.message()), 0);
  }
}

void LogFile::Append(std::string_view lines, bool is_header) {
  const std::size_t start = torn_ ? 1 : 0;
  buffer_.assign(start, '\n').append(lines).push_back('\n');
  for (std::size_t done = 0; done < buffer_.size();) {
    const std::ptrdiff_t written =
        os_.Write(file_.get(), buffer_.data() + done, buffer_.size() - done);
    if (written > 0) {
      done += written;
      torn_ = buffer_[done - 1] != '\n';
      continue;
    }
    pollfd room{file_.get(), POLLOUT, 0};
    if (written == -EAGAIN && (poll(&room, 1, kFullPipeWaitMs) == 1 || hooks_.keeps_waiting()))
      continue;
    // A line that lacks only its end is whole once the next write supplies that.
    const std::string_view whole =
        std::string_view(buffer_).substr(start, done > start ? done - start + 1 : 0);
    throw WriteFailure(Failed("write", path_, written < 0 ? static_cast<int>(-written) : EIO),
                       is_header ? 0 : std::count(whole.begin(), whole.end(), '\n'));
  }
}

void LogFile::log(const spdlog::details::log_msg& message) {
  const std::string_view lines(message.payload.data(), message.payload.size());
  const std::uint64_t size = FollowPath();
  std::string header = needs_header_ ? hooks_.headers() : "";
  constexpr std::size_t kLineEnds = 3;
  if (!is_stream_ && size + header.size() + lines.size() + kLineEnds > max_file_bytes_) {
    header = hooks_.headers();
    if (header.size() + lines.size() + kLineEnds > max_file_bytes_) {
      throw WriteFailure("a record is larger than a whole log file; raise log.max_size", 0);
    }
    Rotate();
  }
  if (needs_header_ && !header.empty()) Append(header, /*is_header=*/true);
  needs_header_ = false;
  Append(lines, /*is_header=*/false);
}

}  // namespace dwell::internal
