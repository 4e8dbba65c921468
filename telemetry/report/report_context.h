#ifndef DWELL_TELEMETRY_REPORT_REPORT_CONTEXT_H_
#define DWELL_TELEMETRY_REPORT_REPORT_CONTEXT_H_

#include "telemetry/format/event_records.h"
#include "telemetry/format/text.h"
#include "telemetry/gather/gatherer.h"
#include "telemetry/history/dump_planner.h"
#include "telemetry/observe/scanner.h"
#include "telemetry/report/loss_counter.h"
#include "telemetry/report/record_clock.h"
#include "telemetry/sink/log_writer.h"
#include "telemetry/sink/slow_hook.h"

namespace dwell::internal {

// Which of those that gather evidence have done with an event.
struct Arrived {
  bool all() const { return gathered && inspected; }

  bool gathered;
  bool inspected;
};

// What the parts of the reporter share.
struct ReportContext {
  // Queues a line that is not about one event. Its loss is counted against `process`.
  void Post(const std::shared_ptr<WatchedProcess>& process, LogEntry entry) const {
    entry.when_done = [process](std::size_t written) {
      if (written == 0) process->Count(format::HealthCounter::kLinesDropped);
    };
    log.Post(std::move(entry));
  }
  void Post(const std::shared_ptr<WatchedProcess>& process, std::string line) const {
    Post(process, LogEntry{.lane = LogLane::kAccounts, .lines = std::move(line)});
  }
  void Say(std::string readable) const {
    log.Post({.lane = LogLane::kAccounts, .readable = std::move(readable)});
  }

  // Says in a record which evidence on the time between these two did not come.
  void NoteMissing(format::Gathered& fields, Arrived arrived, Tick from, Tick to) const {
    const bool failed = gatherer.FailedWithin(from, to);
    const std::string_view why = failed ? "no_memory" : "deadline";
    if ((failed || !arrived.gathered) && !fields.wait) fields.missing.emplace_back("wait", why);
    if ((failed || !arrived.inspected) && !fields.stacks) {
      fields.missing.emplace_back("stacks", why);
      fields.stacks_missing = why;
    }
    if (failed || !arrived.gathered) fields.missing.emplace_back("cgroup", why);
  }

  // Offers a stretch of trouble for a dump.
  void NoteIncident(std::string_view trigger, Tick from, Tick to, Tick lasted_ticks) const {
    if (dump_folder) dumps.NoteIncident({trigger, from, to, lasted_ticks}, setup.os.MonotonicNs());
  }
  // These are empty if there is no such dump.
  std::string DumpName(std::uint64_t number) const {
    return dump_folder.NameOf(format::RunText(setup.identity.run), number);
  }
  std::string DumpOf(Tick from, Tick to) const { return DumpName(dumps.Covering(from, to)); }

  const RunSetup& setup;
  RunState& state;
  Scanner& scanner;
  Gatherer& gatherer;
  LossCounter& losses;
  LogWriter& log;
  SlowHook& hook;
  DumpPlanner& dumps;
  const DumpFolder& dump_folder;
  RecordClock clock;
};

// How far the scanner, the gatherer and the inspector have got. All that they will find on an event
// that ended in an earlier round is there.
struct Progress {
  Arrived Through(std::uint64_t round) const {
    return {round <= gathered_round, round <= inspected_round};
  }

  std::uint64_t scanned_round = UINT64_MAX;
  std::uint64_t gathered_round = UINT64_MAX;
  std::uint64_t inspected_round = UINT64_MAX;
};

// A record waits this long for any of them, and no longer.
inline constexpr std::int64_t kEvidenceDeadlineNs = 100'000'000;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_REPORT_CONTEXT_H_
