#include "telemetry/observe/observer.h"

#include "telemetry/report/run_records.h"

namespace dwell::internal {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::hours kUntilWoken{1};
// A log file starts with the headers of this many processes, the newest.
constexpr std::size_t kMaxHeadersInFile = 64;

void DescribeRun(const RunSetup& setup, const RunState& state) {
  SegmentHeader& header = state.segment.header();
  header.flushes.deadline_ns.set(setup.options.limits.stop_deadline.count());
  header.flushes.needs_poll.set(!setup.options.environment.threads);

  RunDescription& description = header.description;
  const auto copy = [](std::string_view text, std::span<char> to) {
    to[text.copy(to.data(), to.size() - 1)] = '\0';
  };
  description.run = setup.identity.run;
  description.pid = setup.identity.pid;
  copy(setup.identity.host, description.host);
  copy(setup.identity.program, description.program);
  copy(setup.clock.source, description.clock_source);
  description.ticks_per_second = state.rate.per_second;
  description.number.store(state.run_number);
}

}  // namespace

Observer::Observer(std::shared_ptr<const RunSetup> setup, std::shared_ptr<RunState> state)
    : setup_(std::move(setup)),
      state_(std::move(state)),
      outputs_(setup_->options, setup_->os,
               {.headers = [this] { return HeaderLines(); },
                // A host that polls must not be kept waiting by a full pipe.
                .keeps_waiting = [this] { return log_.has_thread() && !abandoned_.load(); }},
               [this] { state_->processes.CountForOldest(format::HealthCounter::kLinesDropped); }),
      log_(outputs_, state_->budget, setup_->options.environment.threads),
      hook_(setup_->options.on_slow, setup_->options.environment.threads,
            [this] { state_->processes.CountForOldest(format::HealthCounter::kHookCallsLost); }),
      scanner_(*setup_, *state_),
      gatherer_(*setup_, *state_),
      reporter_({*setup_, *state_, scanner_, gatherer_, losses_, log_, hook_, dumps_,
                 outputs_.dump_folder(), RecordClock(setup_->os, state_->rate)}) {
  if (setup_->options.control.socket.empty()) return;
  const auto log_change = [this](std::string_view change) {
    Request([note = Note::Of(Note::Kind::kChangeByOperator, change, Now())](Reporter& reporter) {
      reporter.notes().Write(note);
    });
  };
  control_.emplace(*setup_, *state_,
                   Commands::Hooks{log_change, [this](auto reason) { return PlanDump(reason); }});
}

absl::StatusOr<std::string> Observer::PlanDump(std::string_view reason) {
  const DumpFolder& folder = outputs_.dump_folder();
  if (!folder)
    return absl::FailedPreconditionError("there can be no dump, since " +
                                         std::string(folder.WhyNone()));
  const std::uint64_t number =
      dumps_.Request(DumpPlanner::Asker::kOperator, format::DumpRecord::kForRequest,
                     format::CutAtCharacter(reason, kMaxMarkBytes), setup_->os.MonotonicNs());
  if (number == 0) return absl::ResourceExhaustedError("too many dumps; try again in a second");
  reporter_wakeup_.Notify();
  return folder.PathOf(reporter_.context().DumpName(number));
}

std::string Observer::HeaderLines() {
  const std::vector<std::shared_ptr<WatchedProcess>> processes = state_->processes.All();
  std::string lines;
  for (const auto& process :
       std::span(processes).last(std::min(processes.size(), kMaxHeadersInFile))) {
    if (process->has_header.load() && !abandoned_.load())
      lines += (lines.empty() ? "" : "\n") + HeaderLine(*setup_, *state_, *process);
  }
  return lines;
}

absl::Status Observer::Start() {
  started_ = true;
  DescribeRun(*setup_, *state_);
  if (!setup_->options.environment.threads) {
    reporter_.Round({});  // For the header.
    return absl::OkStatus();
  }
  absl::Status status = StartThread(writing_, "dwell-log", &Observer::WriteLoop);
  if (status.ok() && hook_.is_set())
    status = StartThread(calling_, "dwell-hook", &Observer::HookLoop);
  if (status.ok()) status = StartThread(reporting_, "dwell-report", &Observer::ReportLoop);
  if (status.ok()) status = StartThread(inspecting_, "dwell-inspect", &Observer::InspectLoop);
  if (status.ok()) status = StartThread(gathering_, "dwell-gather", &Observer::GatherLoop);
  if (status.ok() && control_)
    status = StartThread(serving_, "dwell-control", &Observer::ControlLoop);
  if (status.ok()) status = StartThread(scanning_, "dwell-watch", &Observer::ScanLoop);
  return status;
}

absl::Status Observer::StartThread(Worker& worker, const char* name, void (Observer::*loop)()) {
  return worker.thread.Start(name, setup_->placement, setup_->allowed,
                             [self = shared_from_this(), loop] { (*self.*loop)(); });
}

void Observer::Request(Reporter::Task task) {
  reporter_.Request(std::move(task));
  reporter_wakeup_.Notify();
}

void Observer::NoticeNewProcess() {
  has_new_process_.store(true);
  state_->segment.header().doorbell.wakeup.Notify();
  reporter_wakeup_.Notify();
}

// For the threads that open files all the time.
void Observer::TakeOwnDescriptorTable() const {
  if (setup_->allowed.Allows(DoubtfulCall::kCloseRange)) LeaveHostsDescriptorTable();
}

void Observer::Scan() {
  const Scanner::Findings findings = scanner_.Round();
  const std::int64_t now_ns = setup_->os.MonotonicNs();
  if (findings.any_stall_ended) gatherer_.NoteStall();
  const bool searches = findings.is_cpu_short && gatherer_.NoteShortageOfCpu();
  const bool gathers = findings.for_gatherer || searches || findings.any_stall_ended ||
                       gatherer_.has_work() || now_ns >= gather_due_ns_ ||
                       has_new_process_.exchange(false);
  if (gathers) {
    requested_round_.store(findings.round);
    gather_due_ns_ = now_ns + std::chrono::nanoseconds(ThrottleMeter::kFindAgainAfter).count();
  }
  scanned_round_.store(findings.round);
  if (!setup_->options.environment.threads) return;

  const bool dropped_capabilities = setup_->capabilities.Follow();
  if (dropped_capabilities) {
    log_.wakeup().Notify();
    hook_.wakeup().Notify();
    inspector_wakeup_.Notify();
  }
  if (gathers || dropped_capabilities) gatherer_wakeup_.Notify();
  if (findings.for_reporter) reporter_waits_.store(true);
  if (findings.for_reporter || dropped_capabilities) reporter_wakeup_.Notify();
}

void Observer::Gather() {
  const std::uint64_t round = requested_round_.load();
  const std::span<const OverdueEvent> overdue = scanner_.overdue.TakeAll(overdue_);
  gatherer_.LookAt(overdue);
  if (gatherer_.inspector().has_work()) {
    handed_on_round_.store(round);
    inspector_wakeup_.Notify();
  }
  if (gatherer_.ReadSurroundings(!overdue.empty())) gathered_round_.store(round);
}

Progress Observer::CurrentProgress() const {
  const std::uint64_t scanned = scanned_round_.load();
  const std::uint64_t gathered = gathered_round_.load();
  const std::uint64_t settled = gathered >= requested_round_.load() ? scanned : gathered;
  const std::uint64_t inspected = inspected_round_.load();
  return {scanned, settled, inspected >= handed_on_round_.load() ? settled : inspected};
}

void Observer::Poll() {
  if (!started_ || setup_->options.environment.threads) return;
  if (control_) control_->Round(std::chrono::nanoseconds(0));
  Scan();
  Gather();
  if (gatherer_.inspector().has_work()) gatherer_.inspector().Round(abandoned_);
  reporter_.Round({.scanned_round = scanned_round_.load()});
}

void Observer::ScanLoop() {
  TakeOwnDescriptorTable();
  for (; !scanning_.stopping.load(); scanner_.Rest()) Scan();
  scanner_.MakeBaselinesDue();
  Scan();  // For the readings after the last events.
  scanner_.Close();
}

void Observer::GatherLoop() {
  TakeOwnDescriptorTable();
  for (bool last = false; !last;) {
    last = gathering_.stopping.load();
    setup_->capabilities.Follow();
    Gather();
    if (reporter_waits_.exchange(false)) {
      reporter_waits_for_inspector_.store(true);
      reporter_wakeup_.Notify();
    }
    if (!last) gatherer_wakeup_.Wait(setup_->capabilities.Limit(kUntilWoken));
  }
}

void Observer::InspectLoop() {
  TakeOwnDescriptorTable();
  for (bool last = false; !last;) {
    last = inspecting_.stopping.load();
    setup_->capabilities.Follow();
    const std::uint64_t round = handed_on_round_.load();
    const auto rest = gatherer_.inspector().Round(abandoned_);
    inspected_round_.store(round);
    if (reporter_waits_for_inspector_.exchange(false)) reporter_wakeup_.Notify();
    if (!last) inspector_wakeup_.Wait(setup_->capabilities.Limit(rest.value_or(kUntilWoken)));
  }
  gatherer_.inspector().Close();
}

void Observer::ReportLoop() {
  while (!reporting_.stopping.load()) {
    setup_->capabilities.Follow();
    // It does not rely on the scanner alone to hear of slow events.
    const bool parked = state_->segment.header().doorbell.parked.load() != 0;
    const std::chrono::nanoseconds rest = std::min<std::chrono::nanoseconds>(
        reporter_.Round(CurrentProgress()), std::chrono::seconds(parked ? 10 : 1));
    reporter_wakeup_.Wait(setup_->capabilities.Limit(rest));
  }
  if (!abandoned_.load()) reporter_.Finish(deadline_.load(), stopping_tid_.load());
}

void Observer::WriteLoop() {
  for (bool last = false; !last;) {
    last = writing_.stopping.load();
    do {
      setup_->capabilities.Follow();
    } while (!abandoned_.load() && log_.WriteNext());
    if (!last) log_.wakeup().Wait(setup_->capabilities.Limit(kUntilWoken));
  }
  outputs_.Close();
}

void Observer::HookLoop() {
  for (bool last = false; !last;) {
    last = calling_.stopping.load();
    do {
      setup_->capabilities.Follow();
    } while (!abandoned_.load() && hook_.CallNext());
    if (!last) hook_.wakeup().Wait(setup_->capabilities.Limit(kUntilWoken));
  }
}

void Observer::ControlLoop() {
  // Nothing wakes a poll when the host closes the socket under it.
  constexpr std::chrono::seconds kLongestPoll{2};
  while (!serving_.stopping.load()) {
    setup_->capabilities.Follow();
    control_->Round(setup_->capabilities.Limit(kLongestPoll));
  }
  control_->DropClients();
}

bool Observer::Stop(steady_clock::time_point deadline) {
  deadline_.store(deadline);
  stopping_tid_.store(setup_->os.ThreadId());
  // The parts ahead of the reporter get only some of the time, since the log matters more.
  const steady_clock::time_point early = deadline - (deadline - steady_clock::now()) / 4 * 3;
  const auto stop = [](Worker& worker, Wakeup& wakeup, steady_clock::time_point by) {
    worker.stopping.store(true);
    wakeup.Notify();
    return worker.thread.Join(by);
  };
  serving_.stopping.store(true);
  if (control_) control_->Close();
  bool all_ended = serving_.thread.Join(early);
  all_ended &= stop(scanning_, state_->segment.header().doorbell.wakeup, early);
  all_ended &= stop(gathering_, gatherer_wakeup_, early);
  all_ended &= stop(inspecting_, inspector_wakeup_, early);
  all_ended &= stop(reporting_, reporter_wakeup_, deadline);
  if (started_ && !setup_->options.environment.threads)
    reporter_.Finish(steady_clock::time_point::max(), stopping_tid_.load());
  stop(writing_, log_.wakeup(), deadline);
  stop(calling_, hook_.wakeup(), deadline);
  FlushRequests& flushes = state_->segment.header().flushes;
  if (log_.HasWrittenAllUntil(steady_clock::time_point::max()))
    flushes.SetDone(flushes.asked.load());
  abandoned_.store(true);
  return all_ended;
}

}  // namespace dwell::internal
