#include "telemetry/sink/outputs.h"

#include <poll.h>
#include <spdlog/logger.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "telemetry/format/text.h"
#include "telemetry/os/real_os.h"

namespace dwell::internal {
namespace {

std::size_t LineCount(std::string_view lines) {
  std::size_t count = 1;
  for (std::size_t at = 0; (at = lines.find('\n', at)) != lines.npos; ++at) ++count;
  return count;
}

}  // namespace

absl::Status Outputs::Open() {
  log_ = profile_log_ = options_.sink;
  dump_folder_ = DumpFolder(recorder_options_, "");
  if (options_.sink != nullptr || options_.path.empty()) return absl::OkStatus();
  const std::string path = AbsolutePath(options_.path);
  const auto file =
      std::make_shared<LogFile>(path, options_.max_bytes, options_.files, os_, hooks_);
  if (absl::Status status = file->Open(); !status.ok()) return status;
  log_ = profile_log_ = file;
  if (!file->is_stream()) {
    dump_folder_ = DumpFolder(recorder_options_, path);
    profile_log_ =
        std::make_shared<LogFile>(format::WithInfix(path, "profile"), options_.profile_max_bytes,
                                  options_.files, os_, hooks_);
  }
  return absl::OkStatus();
}

void Outputs::Close() { log_ = profile_log_ = nullptr; }

std::size_t Outputs::Write(spdlog::sinks::sink& sink, std::string_view lines) noexcept {
  try {
    sink.log(spdlog::details::log_msg("dwell", spdlog::level::info, {lines.data(), lines.size()}));
    sink.flush();
    return LineCount(lines);
  } catch (const WriteFailure& failure) {
    TellOfFailure(failure.what());
    return failure.lines_written;
  } catch (const std::exception& failure) {
    TellOfFailure(failure.what());
  } catch (...) {
    TellOfFailure("the log's sink threw");
  }
  return 0;
}

void Outputs::TellOfFailure(std::string_view failure) noexcept {
  try {
    if (last_failure_ != failure) Say((last_failure_ = failure) + "; what is lost will be counted");
  } catch (const std::bad_alloc&) {
    on_lost_line_();
  }
}

std::size_t Outputs::WriteRecord(std::string_view line) noexcept {
  return log_ == nullptr ? 1 : Write(*log_, line);
}

std::size_t Outputs::WriteProfileRecords(std::string_view lines) noexcept {
  if (profile_log_ == nullptr) return 0;
  if (options_.sink == nullptr) return Write(*profile_log_, lines);
  // The host's sink gets one line in each message.
  std::size_t written = 0;
  for (std::size_t at = 0; at < lines.size(); ++written) {
    const std::size_t end = std::min(lines.find('\n', at), lines.size());
    if (Write(*profile_log_, lines.substr(at, end - at)) == 0) break;
    at = end + 1;
  }
  return written;
}

void Outputs::Say(std::string_view text) noexcept try {
  if (!options_.readable) return;
  // A pipe takes this much whole or not at all.
  std::string line(format::CutAtCharacter("dwell: " + format::Printable(text), PIPE_BUF - 1));
  if (options_.logger != nullptr) {
    return options_.logger->log(spdlog::level::warn,
                                spdlog::string_view_t(line.data(), line.size()));
  }
  // A stderr that nobody reads must not hold up the log.
  line += '\n';
  pollfd room{STDERR_FILENO, POLLOUT, 0};
  if (poll(&room, 1, 0) != 1 || os_.Write(STDERR_FILENO, line.data(), line.size()) <= 0) {
    on_lost_line_();
  }
} catch (...) {  // Out of memory, or the host's logger threw.
  on_lost_line_();
}

}  // namespace dwell::internal
