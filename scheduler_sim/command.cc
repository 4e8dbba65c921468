#include "scheduler_sim/command.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "dwell/dwell.h"
#include "scheduler_sim/output/output.h"
#include "scheduler_sim/runtime/interrupt.h"
#include "scheduler_sim/runtime/threads.h"
#include "scheduler_sim/virtual/run.h"
#include "scheduler_sim/workload/reader.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::sim {
namespace {

void Say(const std::string& text) { std::fputs(("dwell-sim: " + text + '\n').c_str(), stderr); }

int ExitWith(const absl::Status& status) {
  Say(std::string(status.message()));
  return EXIT_FAILURE;
}

absl::StatusOr<Workload> ChooseWorkload(const Command& command) {
  absl::StatusOr<Workload> workload = ReadWorkloadFile(command.workload_path);
  if (!workload.ok()) return workload;
  if (command.duration || command.forever) workload->duration = command.duration;
  if (command.forever) {
    for (ResourceSpec& resource : workload->resources) {
      for (SourceSpec& source : resource.sources) source.messages.reset();
    }
  }
  if (command.seed) workload->seed = *command.seed;
  const absl::Status fit =
      command.virtual_clock ? CheckForVirtualClock(*workload) : absl::OkStatus();
  if (fit.ok()) return workload;
  return absl::InvalidArgumentError(format::Printable(command.workload_path) + ": " +
                                    std::string(fit.message()));
}

absl::StatusOr<Options> ChooseOptions(const Command& command, const Workload& workload) {
  Options options;
  const std::string settings = command.settings_path.value_or(workload.settings_path);
  if (!settings.empty()) {
    if (absl::Status status = ApplySettingsFile(settings, options); !status.ok()) return status;
  }
  if (absl::Status status = ApplyVariables(options); !status.ok()) return status;
  if (command.log_path) options.log.path = *command.log_path;
  if (command.mode) options.mode = *command.mode;
  if (command.threshold) options.threshold = *command.threshold;
  return options;
}

void Announce(const Command& command, const Workload& workload) {
  std::string limit = " until Ctrl-C";
  if (workload.resources.front().sources.front().messages) limit = "";
  if (workload.duration) limit = " for " + format::DurationText(*workload.duration);
  if (command.virtual_clock) limit += " in virtual time";
  Say("running " + format::Printable(command.workload_path) + limit);
}

std::string LogLine(const Options& options, const Health& health) {
  if (options.log.path.empty()) return "";
  return fmt::format("\nSlow events in {}: {} written, {} only counted, {} dropped\n",
                     format::Printable(options.log.path), format::CountText(health.slow_written),
                     format::CountText(health.slow_suppressed),
                     format::CountText(health.slow_dropped));
}

std::string ReportText(const Workload& workload, const Options& options, const Outcome& outcome,
                       const Snapshot& snapshot) {
  return SummaryText(workload, outcome) + '\n' + LatencyTable(snapshot) +
         LogLine(options, snapshot.health);
}

// From dwell's start to its stop.
absl::StatusOr<Outcome> RunWithDwell(const Command& command, const Workload& workload,
                                     Options options, Journal* journal) {
  VirtualHost host(workload.seed);
  if (command.virtual_clock) host.Serve(options);
  const std::atomic<bool>& interrupt = CatchInterrupts();
  if (absl::Status status = Start(options); !status.ok()) return status;
  Announce(command, workload);
  absl::StatusOr<Outcome> outcome = command.virtual_clock
                                        ? RunInVirtualTime(workload, host, interrupt, journal)
                                        : RunOnThreads(workload, interrupt, journal);
  Stop();
  return outcome;
}

absl::Status WriteResult(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0) return absl::OkStatus();
  return absl::UnavailableError("cannot write the result: " +
                                std::generic_category().message(errno));
}

}  // namespace

int Execute(const Command& command) {
  const absl::StatusOr<Workload> workload = ChooseWorkload(command);
  if (!workload.ok()) return ExitWith(workload.status());
  const absl::StatusOr<Options> options = ChooseOptions(command, *workload);
  if (!options.ok()) return ExitWith(options.status());
  absl::StatusOr<std::unique_ptr<JournalFile>> journal = nullptr;
  if (command.fault_log_path)
    journal = JournalFile::Create(*command.fault_log_path, command.logs_runs);
  if (!journal.ok()) return ExitWith(journal.status());

  const absl::StatusOr<Outcome> outcome =
      RunWithDwell(command, *workload, *options, journal->get());
  if (!outcome.ok()) return ExitWith(outcome.status());

  for (std::size_t i = 0; i < outcome->resources.size(); ++i) {
    if (!outcome->resources[i].overloaded) continue;
    Say(fmt::format("resource {} could not keep up, so some arrivals were never produced", i));
  }
  const Snapshot snapshot = TakeSnapshot();
  absl::Status written =
      WriteResult(command.json ? OutcomeJson(*workload, *outcome, snapshot)
                               : ReportText(*workload, *options, *outcome, snapshot));
  if (*journal != nullptr) written.Update((*journal)->Close());
  if (!written.ok()) return ExitWith(written);
  if (!outcome->ok()) return ExitWith(absl::DataLossError("the delivery check failed"));
  return EXIT_SUCCESS;
}

}  // namespace dwell::sim
