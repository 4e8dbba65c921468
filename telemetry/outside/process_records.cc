#include "telemetry/outside/process_records.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstring>

#include "telemetry/format/quantity.h"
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

void WriteExit(const internal::ReportContext& context,
               const std::shared_ptr<internal::WatchedProcess>& process, const Ending& ending) {
  const internal::Names& names = context.state.names;
  format::ExitRecord record;
  context.clock.Stamp(record, process->run_identity(), ending.at);
  record.program = process->identity().program;
  std::string why = FillHow(ending, record);

  const internal::RunningEvent* longest = nullptr;
  for (const internal::RunningEvent& event : ending.open_events) {
    record.open_events.push_back(
        {{event.thread_index, event.seq, event.id.resource(), names.Of(event.id.type()),
          context.clock.MonotonicUs(event.begin),
          event.age_ticks > 0 ? std::optional(context.clock.Us(event.age_ticks)) : std::nullopt},
         event.tid,
         event.open_bucket ? names.Of(*event.open_bucket) : ""});
    if (longest == nullptr || event.age_ticks > longest->age_ticks) longest = &event;
  }
  if (longest != nullptr && longest->age_ticks > longest->threshold_ticks) {
    why += fmt::format(", at least {} into {} #{}",
                       format::DurationText(context.clock.Us(longest->age_ticks)),
                       names.Of(longest->id.type()), longest->seq);
    if (longest->open_bucket) why += fmt::format(", in {}", names.Of(*longest->open_bucket));
  }
  record.why = why;
  context.Post(process,
               {.lane = internal::LogLane::kAccounts,
                .lines = format::LineOf(record),
                .readable = fmt::format("{} (pid {}): {}", record.program, record.pid, why)});
}

void WriteUnmeasured(const internal::ReportContext& context, int pid, const std::string& program,
                     const std::string& why) {
  const ProcessIdentity identity = context.setup.os.Identity();
  const std::string run = fmt::format("{:016x}", identity.run);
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
