#include "telemetry/report/reporter.h"

#include "telemetry/format/record_writer.h"
#include "telemetry/report/run_records.h"

namespace dwell::internal {
namespace {

using format::HealthCounter;

constexpr std::int64_t kLossIntervalNs = 500'000'000;
constexpr std::int64_t kCollectionIntervalNs = 10'000'000'000;
constexpr std::int64_t kKeyIntervalNs = 500'000'000;
constexpr std::int64_t kRetryNs = 10'000'000;
constexpr std::int64_t kFlushPollNs = 500'000;

// The counters that have no line of their own kind, added up.
std::uint64_t FaultsIn(const format::HealthCounts& health) {
  std::uint64_t faults = 0;
  for (auto i = static_cast<std::size_t>(HealthCounter::kLinesDropped); i < health.counts.size();
       ++i)
    faults += health.counts[i];
  return faults;
}

}  // namespace

Reporter::Reporter(const ReportContext& context)
    : context_(context),
      stuck_(context_),
      slow_(context_),
      flows_(context_, slow_.stalls()),
      backlogs_(context_),
      profile_(context_),
      losses_(context_, slow_.runqueue_waves()),
      dumps_(context_),
      notes_(context_, dumps_),
      began_(Now()),
      summary_due_ns_(context.setup.os.MonotonicNs() +
                      context.setup.options.log.summary_interval.count()) {
  RunDescription& description = context_.state.segment.header().description;
  description.SetAnchor(context_.clock.anchor());
  description.summarised_at = began_;
}

template <typename Step>
bool Reporter::Attempt(const Step& step) noexcept {
  try {
    step();
    return true;
  } catch (const std::bad_alloc&) {
    failed_ = true;
    context_.state.processes.CountForOldest(HealthCounter::kLinesDropped);
    return false;
  }
}

template <typename Step>
void Reporter::AttemptTwice(const Step& step) noexcept {
  if (!Attempt(step)) Attempt(step);
}

std::chrono::nanoseconds Reporter::Round(const Progress& progress) noexcept {
  failed_ = false;
  context_.state.segment.PrepareAhead();
  context_.clock.Synchronize();
  context_.state.segment.header().description.SetAnchor(context_.clock.anchor());
  const std::int64_t now_ns = context_.setup.os.MonotonicNs();
  std::int64_t next_ns = INT64_MAX;
  const auto by = [&next_ns](std::int64_t time_ns) { next_ns = std::min(next_ns, time_ns); };

  Attempt([&] { AnnounceProcesses(); });
  Attempt([&] { notes_.Round(); });
  Attempt([&] { by(stuck_.Round(progress, now_ns).value_or(INT64_MAX)); });
  Attempt([&] { by(slow_.Round(progress, now_ns).value_or(INT64_MAX)); });
  Attempt([&] { by(flows_.Round(progress, now_ns).value_or(INT64_MAX)); });
  Attempt([&] { by(backlogs_.Round() ? now_ns + kRetryNs : INT64_MAX); });
  Attempt([&] { losses_.Collect(); });
  Attempt([&] {
    if (profile_.Round(/*all=*/!context_.log.has_thread()))
      by(now_ns + (context_.log.HasRoomIn(LogLane::kProfile) ? 0 : kRetryNs / 10));
  });
  Attempt([&] { notes_.TellOfLimit(); });
  Attempt([&] { notes_.TellOfFullFile(); });
  RunTasks();
  Attempt([&] { by(dumps_.Round(now_ns).value_or(INT64_MAX)); });
  Attempt([&] { by(ServeFlushes() ? now_ns + kFlushPollNs : INT64_MAX); });
  if (context_.log.DropStale()) by(now_ns + kLossIntervalNs);

  // While the log has not taken the last lines of these kinds, the next ones wait and grow.
  const bool log_has_room = context_.log.HasRoomIn(LogLane::kAccounts);
  if (now_ns >= summary_due_ns_ && log_has_room) {
    Attempt([&] {
      for (const auto& process : context_.state.processes.All()) {
        WriteHealth(process);
        WriteSummaries(process, /*last=*/false);
      }
      summary_due_ns_ = now_ns + context_.setup.options.log.summary_interval.count();
    });
  }
  const auto has_losses = [this] { return losses_.has_news() || flows_.has_losses(); };
  if (has_losses() && now_ns >= losses_due_ns_ && log_has_room) {
    Attempt([&] { losses_.Write(); });
    Attempt([&] { flows_.WriteLosses(); });
    losses_due_ns_ = now_ns + kLossIntervalNs;
  }
  if (now_ns >= keys_due_ns_) {
    keys_due_ns_ = now_ns + kKeyIntervalNs;
    Attempt([&] { by(context_.state.statistics.FreeKeySlots() ? keys_due_ns_ : INT64_MAX); });
  }
  if (now_ns >= collection_due_ns_) {
    Attempt([&] { context_.state.statistics.Collect(); });
    collection_due_ns_ = now_ns + kCollectionIntervalNs;
  }

  by(std::max(summary_due_ns_, now_ns + (log_has_room && !failed_ ? 0 : kRetryNs)));
  by(collection_due_ns_);
  if (has_losses()) by(std::max(losses_due_ns_, now_ns + kRetryNs));
  if (failed_) by(now_ns + kRetryNs);
  return std::chrono::nanoseconds(next_ns - now_ns);
}

void Reporter::Finish(std::chrono::steady_clock::time_point deadline, int stopping_tid) noexcept {
  const auto halfway = deadline - (deadline - std::chrono::steady_clock::now()) / 2;
  const std::int64_t now_ns = context_.setup.os.MonotonicNs();
  context_.clock.Synchronize();
  AttemptTwice([&] { AnnounceProcesses(); });
  RunTasks();
  // Each failure uses up one item and counts it, so this comes to an end.
  while (!Attempt([&] {
    notes_.Round();
    stuck_.Round({}, now_ns);
    stuck_.Finish(stopping_tid);
    slow_.Round({}, now_ns);
    slow_.ReleaseWaiting(nullptr);
    slow_.Round({}, now_ns);
    flows_.Round({}, now_ns);
    flows_.ReleaseWaiting();
  })) {
  }
  Attempt([&] { backlogs_.Finish(nullptr); });
  Attempt([&] { dumps_.TakeNow(); });
  Attempt([&] {
    while (profile_.Round(/*all=*/false) && context_.log.WaitUntilEmpty(halfway) &&
           std::chrono::steady_clock::now() < halfway) {
    }
  });
  const bool is_behind = !context_.log.WaitUntilEmpty(halfway);
  context_.log.DropAllButAccounts();
  profile_.DropRest();
  AttemptTwice([&] { losses_.Collect(); });
  if (is_behind) {
    // The deadline may cut the loss lines off, so one line with all their totals goes ahead. It
    // waits a little for the record that is being written, so as to count that too.
    context_.log.WaitUntilEmpty(halfway + (deadline - halfway) / 4);
    AttemptTwice([&] {
      for (const auto& process : context_.state.processes.All())
        WriteHealth(process, /*always=*/true);
    });
  }
  AttemptTwice([&] { losses_.Write(); });
  AttemptTwice([&] { flows_.WriteLosses(); });
  AttemptTwice([&] { notes_.TellOfLimit(); });
  AttemptTwice([&] {
    for (const auto& process : context_.state.processes.All()) {
      WriteHealth(process);
      AttemptTwice([&] { WriteSummaries(process, /*last=*/true); });
      AttemptTwice([&] { WriteHealth(process); });  // If the summaries have added to it.
    }
  });
  Attempt([&] { notes_.TellOfUnusedThresholds(); });
}

void Reporter::Request(Task task) {
  const MutexLock lock(mutex_);
  tasks_.push_back(std::move(task));
}

void Reporter::RunTasks() {
  std::vector<Task> tasks;
  {
    const MutexLock lock(mutex_);
    tasks.swap(tasks_);
  }
  if (!tasks.empty()) Attempt([&] { AnnounceProcesses(); });
  for (const Task& task : tasks) Attempt([&] { task(*this); });
}

void Reporter::AnnounceProcesses() {
  for (const auto& process : context_.state.processes.All()) {
    if (accounts_.contains(process->index())) continue;
    LogEntry header{.lane = LogLane::kAccounts,
                    .lines = HeaderLine(context_.setup, context_.state, *process),
                    .rank = kHeaderRank,
                    .when_done = [process](std::size_t written) {
                      process->has_header.store(true);
                      if (written == 0) process->Count(HealthCounter::kLinesDropped);
                    }};
    accounts_[process->index()].interval_began = std::max(began_, process->added_at());
    context_.log.Post(std::move(header));
  }
  if (accounts_.empty() || std::exchange(told_of_host_, true)) return;
  const ModesAndThresholds settings = context_.state.settings.Current();
  if (settings.mode == Mode::kOff && settings.resources.empty()) return;
  for (const std::string& notice : context_.setup.notices) context_.Say(notice);
}

std::string Reporter::DumpForExit(std::string_view reason) {
  if (!context_.dump_folder) return "";
  std::string name = dumps_.Request(format::DumpRecord::kForExit, reason);
  dumps_.TakeNow();
  return name;
}

void Reporter::WriteHealth(const std::shared_ptr<WatchedProcess>& process, bool always) {
  format::HealthRecord record;
  context_.clock.Stamp(record, process->run_identity(), Now());
  record.health = context_.state.processes.HealthOf(*process);
  // If this line is lost, that adds to the faults, and so it is tried again.
  Account& account = accounts_[process->index()];
  if (!always && FaultsIn(record.health) == account.faults) return;
  context_.Post(
      process,
      LogEntry{.lane = LogLane::kAccounts, .lines = format::LineOf(record), .rank = kHealthRank});
  account.faults = FaultsIn(record.health);
}

void Reporter::WriteSummaries(const std::shared_ptr<WatchedProcess>& process, bool last) {
  const std::vector<Statistics::Summary> summaries =
      context_.state.statistics.TakeSummaries(process->index(), last);
  const Tick now = Now();
  const Tick began = std::exchange(accounts_[process->index()].interval_began, now);
  context_.state.segment.header().description.summarised_at = now;
  for (const Statistics::Summary& summary : summaries) {
    Attempt([&] {
      context_.Post(process, format::LineOf(SummaryOf(context_.clock, process->run_identity(),
                                                      summary, began, now)));
    });
  }
  Attempt([&] { flows_.WriteSummaries(began, now, last); });
}

// Those that wait for the rate limit are let through: one process's, or with null all.
void Reporter::WriteAllCaptures(const WatchedProcess* waiting_of) {
  const std::int64_t now_ns = context_.setup.os.MonotonicNs();
  stuck_.Round({}, now_ns);
  backlogs_.Finish(waiting_of);
  slow_.Round({}, now_ns);
  slow_.ReleaseWaiting(waiting_of);
  slow_.Round({}, now_ns);
  profile_.Round(/*all=*/true);
  losses_.Collect();
}

void Reporter::WriteAllThatEnded() {
  const std::int64_t now_ns = context_.setup.os.MonotonicNs();
  notes_.Round();
  WriteAllCaptures(nullptr);
  flows_.Round({}, now_ns);
  flows_.ReleaseWaiting();
  dumps_.TakeNow();
  losses_.Write();
  flows_.WriteLosses();
  for (const auto& process : context_.state.processes.All()) {
    WriteHealth(process);
    WriteSummaries(process, /*last=*/false);
  }
}

void Reporter::Flush(std::chrono::steady_clock::time_point deadline) {
  WriteAllThatEnded();
  context_.log.WaitUntilEmpty(deadline);
}

// One at a time, so that a stream of requests cannot put the answer off for ever.
bool Reporter::ServeFlushes() {
  if (context_.setup.place != RunSetup::Place::kEmbedded) return false;
  FlushRequests& flushes = context_.state.segment.header().flushes;
  if (const std::uint32_t asked = flushes.asked.load(); !flush_ && asked != flushes.done.load()) {
    WriteAllThatEnded();
    flush_ = {asked, std::chrono::steady_clock::now()};
  }
  if (flush_ && context_.log.HasWrittenAllUntil(flush_->second))
    flushes.SetDone(std::exchange(flush_, std::nullopt)->first);
  return flushes.asked.load() != flushes.done.load();
}

void Reporter::FinishProcess(const std::shared_ptr<WatchedProcess>& process) {
  context_.state.statistics.CollectFromDead(process->index());
  WriteAllCaptures(process.get());
  WriteSummaries(process, /*last=*/true);
  WriteHealth(process);
}

void Reporter::RemoveProcess(const WatchedProcess& process) {
  // A dump that its records name cannot wait, since its history goes with it.
  if (context_.state.statistics.CountsOf(process.index()).slow > 0 || accounts_.size() == 1)
    Attempt([&] { dumps_.TakeNow(); });
  accounts_.erase(process.index());
  context_.state.processes.Remove(process);
  context_.state.statistics.Retire(process.index());
}

}  // namespace dwell::internal
