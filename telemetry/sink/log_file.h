// A spdlog sink that appends whole lines to a file, and rotates it under a cap.
//
// spdlog's own file sinks buffer in stdio, which the child of a fork writes again at exit, and they
// don't notice when logrotate moves the file. This one keeps no buffer, and takes the size and the
// identity of the file from the disk, so the cap also holds across restarts and between processes.

#ifndef DWELL_TELEMETRY_SINK_LOG_FILE_H_
#define DWELL_TELEMETRY_SINK_LOG_FILE_H_

#include <spdlog/sinks/sink.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "dwell/environment.h"
#include "telemetry/os/descriptors.h"

namespace dwell::internal {

struct WriteFailure : spdlog::spdlog_ex {
  WriteFailure(const std::string& cause, std::size_t lines)
      : spdlog_ex(cause), lines_written(lines) {}

  std::size_t lines_written;
};

// For one thread.
class LogFile final : public spdlog::sinks::sink {
 public:
  struct Hooks {
    // The lines for the top of each file. May be empty.
    std::function<std::string()> headers;
    // Is asked every 100 ms while a pipe is full.
    std::function<bool()> keeps_waiting;
  };

  // `path` is absolute.
  LogFile(std::string path, std::uint64_t max_bytes, int files, Os& os, Hooks hooks);

  // Without this, the first message opens the file.
  absl::Status Open();

  // A pipe or a device, which is neither rotated nor given a profile log beside it.
  bool is_stream() const { return is_stream_; }

  // The message is one or more lines, without the last line's end. Throws WriteFailure.
  void log(const spdlog::details::log_msg& message) override;

  void flush() override {}
  void set_pattern(const std::string& /*pattern*/) override {}
  void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}

 private:
  std::uint64_t FollowPath();
  void Rotate();
  void Append(std::string_view lines, bool is_header);

  std::string path_;
  const std::uint64_t max_file_bytes_;
  const int files_;
  Os& os_;
  const Hooks hooks_;
  Descriptor file_;
  bool has_opened_ = false;
  bool is_stream_ = false;
  bool needs_header_ = true;
  bool torn_ = false;  // The last line has no end.
  std::string buffer_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SINK_LOG_FILE_H_
