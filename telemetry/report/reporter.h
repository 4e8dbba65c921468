// Takes what the threads, the scanner and the gatherer have left for it, and queues records for the
// log. It never waits for the log, and it carries on after a failed allocation.

#ifndef DWELL_TELEMETRY_REPORT_REPORTER_H_
#define DWELL_TELEMETRY_REPORT_REPORTER_H_

#include <chrono>
#include <functional>
#include <map>
#include <vector>

#include "telemetry/report/backlog_reporter.h"
#include "telemetry/report/dump_reporter.h"
#include "telemetry/report/flow_reporter.h"
#include "telemetry/report/loss_reporter.h"
#include "telemetry/report/note_reporter.h"
#include "telemetry/report/profile_reporter.h"
#include "telemetry/report/slow_reporter.h"
#include "telemetry/report/stuck_reporter.h"

namespace dwell::internal {

// All but Request is for one thread.
class Reporter {
 public:
  using Task = std::function<void(Reporter&)>;

  explicit Reporter(const ReportContext& context);

  // Does whatever is due. Returns how long it can be left alone if nothing new comes.
  std::chrono::nanoseconds Round(const Progress& progress) noexcept;

  // Queues all that is left. If the log is behind, records of single events give way at half of the
  // time to `deadline`, so that the lines which account for them are written.
  void Finish(std::chrono::steady_clock::time_point deadline, int stopping_tid) noexcept;

  // For any thread: has the next round call `task`.
  void Request(Task task);

  // These are for such tasks.
  const ReportContext& context() const { return context_; }
  NoteReporter& notes() { return notes_; }
  // Writes all that has ended by now, and waits for the log until `deadline` at most.
  void Flush(std::chrono::steady_clock::time_point deadline);
  // Takes a dump of a process that has died, before its threads are forgotten. Returns its name.
  std::string DumpForExit(std::string_view reason);
  // Writes all that is left of a process that has ended.
  void FinishProcess(const std::shared_ptr<WatchedProcess>& process);
  // Forgets it, so that another can have its index.
  void RemoveProcess(const WatchedProcess& process);

 private:
  // What the log has been told of one process.
  struct Account {
    Tick interval_began = kNoTick;
    std::uint64_t faults = 0;
  };

  // Runs one step, and counts a line as lost if memory runs out in it.
  template <typename Step>
  bool Attempt(const Step& step) noexcept;
  // For a step that has no next round to be tried again in.
  template <typename Step>
  void AttemptTwice(const Step& step) noexcept;

  void RunTasks();
  void AnnounceProcesses();
  // Answers dwell::Flush. Returns whether it is still waiting for the log.
  bool ServeFlushes();
  void WriteAllThatEnded();
  void WriteAllCaptures(const WatchedProcess* waiting_of);
  // Unless `always`, only if there has been a fault since the last.
  void WriteHealth(const std::shared_ptr<WatchedProcess>& process, bool always = false);
  void WriteSummaries(const std::shared_ptr<WatchedProcess>& process, bool last);

  ReportContext context_;
  StuckReporter stuck_;
  SlowReporter slow_;
  FlowReporter flows_;
  BacklogReporter backlogs_;
  ProfileReporter profile_;
  LossReporter losses_;
  DumpReporter dumps_;
  NoteReporter notes_;
  std::map<std::size_t, Account> accounts_;  // By process.
  const Tick began_;
  bool told_of_host_ = false;
  // The request that is being served, and when all that it asks for had been queued.
  std::optional<std::pair<std::uint32_t, std::chrono::steady_clock::time_point>> flush_;
  bool failed_ = false;  // In this round.
  std::int64_t summary_due_ns_;
  std::int64_t losses_due_ns_ = 0;
  std::int64_t collection_due_ns_ = 0;
  std::int64_t keys_due_ns_ = 0;

  Mutex mutex_;
  std::vector<Task> tasks_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_REPORTER_H_
