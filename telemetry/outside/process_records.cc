#include "telemetry/outside/process_records.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstring>

#include "telemetry/format/record_writer.h"

namespace dwell::outside {
namespace {

// Fills in the fields from `how` to `signal`, and returns them in words.
std::string FillHow(const Ending& ending, format::ExitRecord& record) {
  if (ending.ran_another_program) {
    record.how = "exec";
    return "ran another program";
  }
  if (!ending.wait_status) {
    record.how = "unknown";
    return "ended, with a status that dwell did not see";
  }
  const int status = *ending.wait_status;
  if (!WIFSIGNALED(status)) {
    record.how = "exited";
    record.status = WEXITSTATUS(status);
    return fmt::format("exited with status {}", WEXITSTATUS(status));
  }
  record.how = "killed";
  record.signal = WTERMSIG(status);
  const char* name = sigabbrev_np(WTERMSIG(status));
  return name != nullptr ? fmt::format("killed by SIG{}", name)
                         : fmt::format("killed by signal {}", WTERMSIG(status));
}

}  // namespace

void WriteExit(internal::Reporter& reporter,
               const std::shared_ptr<internal::WatchedProcess>& process, const Ending& ending) {
  const internal::ReportContext& context = reporter.context();
  format::ExitRecord record;
  context.clock.Stamp(record, process->run_identity(), ending.at);
  record.program = process->identity().program;
  std::string why = FillHow(ending, record);
  why += internal::AddOpenEvents(ending.open_events, context.state.names, context.clock, record);
  const bool died = record.signal || (record.how == "unknown" && !ending.open_events.empty());
  const std::string dump = died ? reporter.DumpForExit(why) : "";
  record.dump = dump;
  record.why = why;
  context.Post(process,
               {.lane = internal::LogLane::kAccounts,
                .lines = format::LineOf(record),
                .readable = fmt::format("{} (pid {}): {}", record.program, record.pid, why)});
}

void WriteUnmeasured(const internal::ReportContext& context, int pid, const std::string& program,
                     const std::string& why) {
  const ProcessIdentity identity = context.setup.os.Identity();
  const std::string run = format::RunText(identity.run);
  format::UnmeasuredRecord record;
  context.clock.Stamp(record, {identity.host, run, pid}, Now());
  record.program = program;
  record.why = why;
  context.log.Post({.lane = internal::LogLane::kAccounts,
                    .lines = format::LineOf(record),
                    .readable = fmt::format("{} (pid {}) is not measured: {}", program, pid, why),
                    .when_done = [&processes = context.state.processes](std::size_t written) {
                      if (written == 0)
                        processes.CountForOldest(format::HealthCounter::kLinesDropped);
                    }});
}

}  // namespace dwell::outside
