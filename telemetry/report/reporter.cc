#include "telemetry/report/reporter.h"

#include <fmt/core.h>

#include "absl/strings/ascii.h"
#include "telemetry/format/quantity.h"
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
constexpr int kNoteBurst = 256;
constexpr int kNotesPerSecond = 20;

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
      note_tokens_(kNoteBurst, kNotesPerSecond),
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
  Attempt([&] { TakeNotes(); });
  Attempt([&] { by(stuck_.Round(progress, now_ns).value_or(INT64_MAX)); });
  Attempt([&] { by(slow_.Round(progress, now_ns).value_or(INT64_MAX)); });
  Attempt([&] { by(flows_.Round(progress, now_ns).value_or(INT64_MAX)); });
  Attempt([&] { by(backlogs_.Round() ? now_ns + kRetryNs : INT64_MAX); });
  Attempt([&] { losses_.Collect(); });
  Attempt([&] {
    if (profile_.Round(/*all=*/!context_.log.has_thread()))
      by(now_ns + (context_.log.HasRoomIn(LogLane::kProfile) ? 0 : kRetryNs / 10));
  });
  Attempt([&] { TellOfLimit(); });
  Attempt([&] { TellOfFullFile(); });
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
    TakeNotes();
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
  AttemptTwice([&] { TellOfLimit(); });
  AttemptTwice([&] {
    for (const auto& process : context_.state.processes.All()) {
      WriteHealth(process);
      AttemptTwice([&] { WriteSummaries(process, /*last=*/true); });
      AttemptTwice([&] { WriteHealth(process); });  // If the summaries have added to it.
    }
  });

  // Only the end of a run can show that a threshold was set for nothing.
  Attempt([&] {
    ModesAndThresholds unused = context_.state.settings.Current();
    const Names& names = context_.state.names;
    const auto folded = [&names](auto type) {
      return absl::AsciiStrToLower(std::string(names.Of(type)));
    };
    for (std::size_t type = 0; type < names.event_types(); ++type)
      unused.event_thresholds.erase(folded(static_cast<EventType>(type)));
    for (std::size_t type = 0; type < names.flow_types(); ++type)
      unused.flow_thresholds.erase(folded(static_cast<FlowType>(type)));
    for (const auto& [kind, thresholds] :
         {std::pair("event", &unused.event_thresholds), {"flow", &unused.flow_thresholds}}) {
      for (const auto& [name, threshold] : *thresholds)
        context_.Say(fmt::format(
            "a threshold was set for the {} type \"{}\", which was never registered", kind, name));
    }
  });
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

void Reporter::TakeNotes() {
  Processes& processes = context_.state.processes;
  processes.CountForOldest(HealthCounter::kLinesDropped,
                           context_.scanner.stuck_dropped.exchange(0));
  // Only an embedded host posts any.
  if (context_.setup.place != RunSetup::Place::kEmbedded) return;
  NoteQueue& notes = context_.state.segment.header().notes;
  Note note{};
  for (std::size_t i = 0; i < NoteQueue::kCapacity && notes.Take(note); ++i)
    TakeNote(note, notes.front() - 1);
}

void Reporter::TakeNote(const Note& note, std::uint64_t number) {
  if (note.kind == Note::Kind::kDumpRequest)
    return void(dumps_.Request(format::DumpRecord::kForRequest, note.text()));
  dumps_.KeepMark(note);
  const std::shared_ptr<WatchedProcess> process = context_.state.processes.Find(0);
  if (process == nullptr) return;
  if (note.kind != Note::Kind::kLastMark && !note_tokens_.Take(context_.setup.os.MonotonicNs()))
    return process->Count(HealthCounter::kLinesDropped);
  LogEntry entry{.lane = LogLane::kNotes};
  entry.lines = NoteLine(context_.clock, process->run_identity(), note);
  entry.when_done = [process, &notes = context_.state.segment.header().notes,
                     number](std::size_t written) {
    written > 0 ? notes.SetLogged(number) : process->Count(HealthCounter::kLinesDropped);
  };
  context_.log.Post(std::move(entry));
}

void Reporter::WriteNote(const Note& note) {
  const std::vector<std::shared_ptr<WatchedProcess>> processes = context_.state.processes.All();
  if (processes.empty()) return;
  dumps_.KeepMark(note);
  context_.Post(processes[0], NoteLine(context_.clock, processes[0]->run_identity(), note));
}

std::string Reporter::DumpForExit(std::string_view reason) {
  if (!context_.dump_folder) return "";
  std::string name = dumps_.Request(format::DumpRecord::kForExit, reason);
  dumps_.TakeNow();
  return name;
}

void Reporter::TellOfFullFile() {
  if (told_of_full_file_ || !context_.state.segment.is_in_file() ||
      !context_.state.segment.header().file.has_overflowed())
    return;
  WriteNotice(
      "the recorder's file cannot grow, as its file system is full or it was closed; recording "
      "goes on in memory, and threads and statistics that come later may not outlive a crash");
  told_of_full_file_ = true;
}

void Reporter::TellOfLimit() {
  if (told_of_limit_ || context_.state.segment.header().reached_limit.load() == 0) return;
  const std::string limit = context_.setup.place == RunSetup::Place::kEmbedded
                                ? fmt::format(
                                      "limits.memory ({} MiB, enough for {} threads) is used up; "
                                      "raise it to measure everything",
                                      context_.setup.options.limits.memory_bytes >> 20,
                                      format::CountText(context_.state.shares.threads))
                                : "the memory that `dwell run` shares with the service is used up";
  const std::string text =
      limit + ". Events past it are counted as unrecorded, and slow ones still get a record";
  WriteNotice(text);
  told_of_limit_ = true;
}

void Reporter::WriteNotice(const std::string& text) {
  context_.Say(text);
  WriteNote(Note::Of(Note::Kind::kMark, "dwell: " + text, Now()));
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
  TakeNotes();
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
