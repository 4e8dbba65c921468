// Where lines go: the log, the profile log, and the readable lines. For one thread. Any call may
// block, and none throws.

#ifndef DWELL_TELEMETRY_SINK_OUTPUTS_H_
#define DWELL_TELEMETRY_SINK_OUTPUTS_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "dwell/environment.h"
#include "dwell/options.h"
#include "telemetry/sink/dump_folder.h"
#include "telemetry/sink/log_file.h"

namespace dwell::internal {

class Outputs {
 public:
  // `on_lost_line` hears of each readable line that could not be written.
  Outputs(const Options& options, Os& os, LogFile::Hooks hooks, std::function<void()> on_lost_line)
      : options_(options.log),
        recorder_options_(options.recorder),
        os_(os),
        hooks_(std::move(hooks)),
        on_lost_line_(std::move(on_lost_line)) {}

  absl::Status Open();
  void Close();

  // Any thread may use it once Open has returned.
  const DumpFolder& dump_folder() const { return dump_folder_; }

  // These return how many lines were written. The second takes a newline between each two.
  std::size_t WriteRecord(std::string_view line) noexcept;
  std::size_t WriteProfileRecords(std::string_view lines) noexcept;

  // A line for people. It is made printable here.
  void Say(std::string_view text) noexcept;

 private:
  std::size_t Write(spdlog::sinks::sink& sink, std::string_view lines) noexcept;
  void TellOfFailure(std::string_view failure) noexcept;

  const Options::Log options_;
  const Options::Recorder recorder_options_;
  Os& os_;
  const LogFile::Hooks hooks_;
  const std::function<void()> on_lost_line_;
  std::shared_ptr<spdlog::sinks::sink> log_;
  std::shared_ptr<spdlog::sinks::sink> profile_log_;
  DumpFolder dump_folder_;
  std::string last_failure_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SINK_OUTPUTS_H_
