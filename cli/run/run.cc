#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <cstring>
#include <filesystem>
#include <iostream>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "cli/logs/log_input.h"
#include "cli/run/observer_process.h"
#include "cli/run/program.h"
#include "dwell/environment.h"
#include "dwell/options.h"
#include "review/analyse/unfinished.h"
#include "review/render/report.h"
#include "telemetry/format/text.h"
#include "telemetry/preload/observer_address.h"

namespace dwell::cli {
namespace {

constexpr int kNoSuchProgram = 127;  // As in a shell.
constexpr std::size_t kIncidentsAtExit = 3;
// Beyond limits.stop_deadline, for an observer that is short of CPU time.
constexpr std::chrono::seconds kTimeForObserver{3};

// The daemon's children may run in other folders.
void ExportPath(const char* variable, const std::string& path) {
  if (!path.empty()) setenv(variable, std::filesystem::absolute(path).c_str(), 1);
}

struct RunCommand {
  void Define(CLI::App& app) {
    AddDuration(app, "--threshold", threshold,
                "The daemon is slow if it is busy for this long at a time (20ms)");
    app.add_option("--log", log, "Where to write (dwell.jsonl)")->type_name("FILE");
    app.add_option("--socket", socket, "Open a control socket, for dwell top and the like")
        ->type_name("PATH");
    app.add_option("--settings", settings, "A settings file")->type_name("FILE");
    app.add_option("--mode", mode, "The mode to start in")
        ->transform(CLI::IsMember({"off", "watch", "profile"}, CLI::ignore_case));
    app.add_option("--wrap", wrap, "Also time these calls, which costs more")
        ->transform(CLI::IsMember({"lock", "alloc"}, CLI::ignore_case))
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_flag("--show-requests", show_requests,
                 "Log a slow request's key, topic or path, and not only its verb");
    app.add_flag("--quiet", quiet, "Print no report at the end");
    app.add_flag("--exec", exec, "Become the daemon, which keeps this pid; there is no report");
    app.add_option("command", command, "The daemon and its arguments, after --")->required();
    app.positionals_at_end();
  }

  void Run() {
    const absl::StatusOr<std::string> file = FindPreloadableProgram(command[0]);
    if (!file.ok()) {
      throw Exit(std::string(file.status().message()),
                 absl::IsNotFound(file.status()) ? kNoSuchProgram : kFailure);
    }
    const std::string_view why_unseen = WhyLoopIsUnseen(*file);
    if (!why_unseen.empty())
      Warn(fmt::format("{} may go unmeasured: {}", format::Printable(command[0]), why_unseen));
    ExportSettings();
    NoteWhereLogStands();
    const ObserverProcess observer(Require(FindOwnFile("dwell-observer")), log, exec,
                                   /*may_warn=*/!quiet && !exec && why_unseen.empty());
    for (const std::string& warning : observer.warnings()) Warn(warning);
    const bool is_watched = !observer.address().empty();
    if (is_watched) {
      setenv(preload::ObserverAddress::kVariable, observer.address().c_str(), 1);
      Require(PreloadShim(/*full=*/!wrap.empty()));
    } else {
      Warn(format::Printable(command[0]) + " runs without being watched");
    }

    if (exec) {
      observer.TellOfStart(getpid());
      Become(*file, command);
    }
    const EndedProgram ended = Require(RunToItsEnd(*file, command, /*keep_stderr=*/!quiet,
                                                   [&](pid_t pid) { observer.TellOfStart(pid); }));
    if (is_watched &&
        !observer.TellOfEnd(ended.pid, ended.wait_status, stop_deadline + kTimeForObserver)) {
      Warn("the observer has died or hangs, so the log is not complete");
    }
    if (is_watched && !quiet) Conclude();
    EndLike(ended.wait_status);
  }

  void NoteWhereLogStands() {
    began_us = absl::ToUnixMicros(absl::Now());
    std::error_code error;
    // A name such as /dev/stdout means something else once this process has given that up.
    log_file = std::filesystem::canonical(log, error);
    log_size_before = std::filesystem::file_size(log_file, error);
  }

  // The first process has ended, though others may live on.
  void Conclude() const {
    std::error_code error;
    if (!std::filesystem::is_regular_file(log_file, error)) return;
    if (std::filesystem::file_size(log_file, error) != log_size_before) return PrintReport();
    Warn(
        fmt::format("{} has not waited in epoll_wait, poll or select. If it went on in the "
                    "background, its log is {}",
                    format::Printable(command[0]), format::Printable(log)));
  }

  // Whatever the observer would refuse is refused here, before the daemon starts.
  void ExportSettings() {
    if (const char* inherited = std::getenv("DWELL_CONFIG"); inherited && settings.empty())
      settings = inherited;
    ExportPath("DWELL_CONFIG", settings);
    ExportPath("DWELL_LOG", log);
    ExportPath("DWELL_SOCKET", socket);
    if (threshold) setenv("DWELL_THRESHOLD", fmt::format("{}ns", threshold->count()).c_str(), 1);
    if (!mode.empty()) setenv("DWELL_MODE", mode.c_str(), 1);
    if (!wrap.empty()) setenv("DWELL_WRAP", absl::StrJoin(wrap, ",").c_str(), 1);
    if (show_requests) setenv("DWELL_SHOW_REQUESTS", "1", 1);
    Options options;
    Require(ApplyVariables(options));
    stop_deadline = options.limits.stop_deadline;
    if (log.empty()) log = options.log.path;
    ExportPath("DWELL_LOG", log);
    ExportPath("DWELL_SOCKET", options.control.socket);
    if (log.empty()) return;
    const int fd = Os().OpenLog(log);
    if (fd < 0)
      throw Exit(
          fmt::format("cannot open the log {}: {}", format::Printable(log), std::strerror(errno)));
    close(fd);
  }

  void PrintReport() const {
    review::ReadOptions options{.paths = {log_file}};
    for (int age = 1; std::filesystem::exists(format::WithInfix(log_file, std::to_string(age)));
         ++age) {
      options.paths.push_back(format::WithInfix(log_file, std::to_string(age)));
    }
    const review::Filter filter{.since_us = began_us, .is_implied = true};
    absl::StatusOr<review::ReadOutcome> read;
    const review::Report report =
        review::Report::Of(filter, kIncidentsAtExit + 1, [&](auto&... tables) {
          read = review::Analyse(options, filter, tables...);
          return read.value_or(review::ReadOutcome());
        });
    if (!read.ok()) return Warn(std::string(read.status().message()));
    review::RenderText(report, kIncidentsAtExit, std::cerr << '\n');
    std::cerr << "\nDelays are unknown from outside a daemon, unless it was kept from running. For "
                 "more: dwell report "
              << format::Printable(log) << '\n';
  }

  std::optional<std::chrono::nanoseconds> threshold;
  std::string log;
  std::string socket;
  std::string settings;
  std::string mode;
  std::vector<std::string> wrap;
  bool show_requests = false;
  bool quiet = false;
  bool exec = false;
  std::vector<std::string> command;

  std::chrono::nanoseconds stop_deadline{};
  std::int64_t began_us = 0;
  std::string log_file;
  std::uintmax_t log_size_before = 0;
};

}  // namespace

void AddRun(CLI::App& app) {
  AddCommand<RunCommand>(app, "run", "Watch a daemon that does not embed dwell");
}

}  // namespace dwell::cli
