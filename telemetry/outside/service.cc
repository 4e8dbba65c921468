#include "telemetry/outside/service.h"
#include "telemetry/outside/runtime.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "telemetry/format/text.h"
#include "telemetry/outside/launcher_protocol.h"
#include "telemetry/preload/names.h"

namespace dwell::outside {
namespace {

using internal::ProcessNote;
using internal::Reporter;
using std::chrono::milliseconds;
using std::chrono::steady_clock;

// The shim cannot wake the observer, so this is how soon a new process is noticed at the latest.
constexpr milliseconds kLongestWait{20};
// The observer of the service's last run may still be writing its last lines.
constexpr milliseconds kTimeToFreeSocket{500};
// For the records of other processes that ended with the first.
constexpr milliseconds kLongestHoldOfLauncher{200};

}  // namespace

absl::Status Service::Start(const Options& options, std::string_view wrapped, Launch launch) {
  absl::StatusOr<std::unique_ptr<internal::RunSetup>> setup =
      internal::RunSetup::Make(options, internal::RunSetup::Place::kOutside);
  if (!setup.ok()) return setup.status();
  setup_ = *std::move(setup);
  if (std::string notice = setup_->allowed.Notice(); !notice.empty())
    warnings_.push_back(std::move(notice));

  if (!options.recorder.path.empty())
    warnings_.emplace_back(
        "dwell run needs no recorder.path, since its observer outlives the program");

  const internal::MemoryShares shares(options.limits.memory_bytes);
  absl::StatusOr<std::unique_ptr<SharedSegment>> shared =
      SharedSegment::Make(shares.segment_bytes, shares.HistoryBytes(options.recorder.bytes));
  if (!shared.ok()) return shared.status();
  shared_ = *std::move(shared);
  ShareSettings(wrapped);

  state_ = std::make_shared<internal::RunState>(shared_->segment(), /*number=*/1,
                                                setup_->clock.rate, options.limits.memory_bytes);
  state_->names.event_types();  // Takes its copy of the names before any process can change them.
  observer_ = std::make_shared<internal::Observer>(setup_, state_);
  if (absl::Status status = observer_->OpenLog(); !status.ok()) return status;
  members_.emplace(*setup_, *state_, *observer_, *shared_, launch, OpenControlSocket());
  tree_.emplace(*shared_, launch,
                ProcessTree::Hooks{[this](int pid) { return members_->Has(pid); },
                                   [this](const auto&... told) { TellOfUnmeasured(told...); }});

  state_->segment.header().run_number.store(state_->run_number);
  state_->settings.Begin(internal::ModesAndThresholds::From(options), {});
  absl::Status status = observer_->Start();
  if (!status.ok()) observer_->Stop(steady_clock::now() + options.limits.stop_deadline);
  return status;
}

void Service::ShareSettings(std::string_view wrapped) const {
  internal::SegmentHeader& header = shared_->segment().header();
  preload::AddNames(header.names);
  struct stat pid_namespace {};
  stat("/proc/self/ns/pid", &pid_namespace);
  header.shim = {
      .on_cpu_ticks = internal::use_cpu_ticks.load(),
      .times_locks = wrapped.find("lock") != std::string_view::npos,
      .times_allocation = wrapped.find("alloc") != std::string_view::npos,
      .needs_ptracer =
          setup_->os.ReadFile("/proc/sys/kernel/yama/ptrace_scope").value_or("").starts_with('1'),
      .first_threshold_us = setup_->options.threshold.count() / 1000,
      .pid_namespace = pid_namespace.st_ino};
}

Members::SocketNames Service::OpenControlSocket() {
  const std::string& wanted = setup_->options.control.socket;
  if (wanted.empty()) return {};
  std::string path = wanted;
  absl::Status status = observer_->OpenControlSocket(path);
  for (const auto until = steady_clock::now() + kTimeToFreeSocket;
       absl::IsAlreadyExists(status) && steady_clock::now() < until;) {
    setup_->os.Sleep(kLongestWait);
    status = observer_->OpenControlSocket(path);
  }
  if (absl::IsAlreadyExists(status)) {
    path = format::WithInfix(wanted, std::to_string(getpid()));
    warnings_.push_back(std::string(status.message()) + "; listening on " +
                        format::Printable(path));
    status = observer_->OpenControlSocket(path);
  }
  if (status.ok()) return {wanted, path};
  warnings_.push_back(std::string(status.message()) + "; going on without it");
  return {};
}

void Service::TellOfUnmeasured(int pid, const std::string& program, const std::string& why) {
  // Otherwise the user would wait for records that will never come. Once is enough.
  if (pollfd room{launchers_stderr_.get(), POLLOUT, 0};
      (why == kWhyGoIsUnseen || why == kWhyUringIsUnseen) && launchers_stderr_ &&
      poll(&room, 1, 0) == 1) {
    dprintf(room.fd, "dwell: %s (pid %d) is not measured: %s\n", format::Printable(program).c_str(),
            pid, why.c_str());
    launchers_stderr_.Close();
  }
  if (!unmeasured_tokens_.Take(setup_->os.MonotonicNs()))
    return state_->processes.CountForOldest(format::HealthCounter::kLinesDropped);
  observer_->Request(
      [=](Reporter& reporter) { WriteUnmeasured(reporter.context(), pid, program, why); });
}

void Service::Take(const ProcessNote& note) {
  const auto program = [&note] { return ProcessStat::Read(note.pid).value_or(ProcessStat()).name; };
  switch (note.kind) {
    case ProcessNote::Kind::kStarted:
      return tree_->Add(note.pid);
    case ProcessNote::Kind::kEnded:
      members_->Admit();
      return members_->NoteEnded(note.pid, note.wait_status);
    case ProcessNote::Kind::kStoodAside:
      members_->Admit();
      return members_->NoteStoodAside(note.pid);
    case ProcessNote::Kind::kNoRoom:
      return TellOfUnmeasured(note.pid, program(),
                              "dwell run measures at most " +
                                  std::to_string(internal::kMaxProcesses) + " processes at once");
    case ProcessNote::Kind::kLostChild:
      return TellOfUnmeasured(
          note.pid, program(),
          "it has a child that was made without fork, or in another pid namespace");
    case ProcessNote::Kind::kNone:
      break;
  }
}

void Service::HearLauncher() {
  LauncherMessage message{};
  awaits_program_ = false;
  if (recv(launcher_.get(), &message, sizeof message, 0) != sizeof message)
    return launcher_.Close();
  if (message.kind == LauncherMessage::kStarted) return tree_->Add(message.pid);
  members_->Admit();
  members_->NoteEnded(message.pid, message.wait_status);
  release_by_ = steady_clock::now() + kLongestHoldOfLauncher;
}

void Service::Wait() {
  pollfd sockets[] = {{launcher_.get(), POLLIN, 0}, {shared_->socket(), POLLIN, 0}};
  const milliseconds longest = std::chrono::ceil<milliseconds>(state_->settings.ScanInterval());
  poll(sockets, std::size(sockets), static_cast<int>(std::min(longest, kLongestWait).count()));
  if (sockets[0].revents != 0) HearLauncher();
  if (sockets[1].revents != 0) shared_->AnswerRequests();
}

void Service::Round() {
  members_->Admit();
  state_->segment.header().process_notes.TakeAll([this](const ProcessNote& note) { Take(note); });
  members_->Round();
  tree_->Round();
}

// The lock comes first. A process lets go of it as it runs another program, but it has posted its
// pid by then.
bool Service::HasEnded() {
  if (awaits_program_ || shared_->IsAnyProcessAttached()) return false;
  Round();
  return members_->empty() && !tree_->IsAnyAlive();
}

void Service::ReleaseLauncher() {
  release_by_.reset();
  members_->FinishThoseEnding();
  const auto deadline = steady_clock::now() + setup_->options.limits.stop_deadline;
  observer_->Request([deadline, launcher = std::make_shared<internal::Descriptor>(std::move(
                                    launcher_))](Reporter& reporter) { reporter.Flush(deadline); });
}

void Service::Run(internal::Descriptor launcher, internal::Descriptor launchers_stderr) {
  launchers_stderr_ = std::move(launchers_stderr);
  launcher_ = std::move(launcher);
  for (;;) {
    try {
      Wait();
      if (!launcher_ || release_by_) launchers_stderr_.Close();
      Round();
      if (HasEnded()) break;
      if (release_by_ && (!members_->AnyEnding() || steady_clock::now() >= *release_by_))
        ReleaseLauncher();
    } catch (const std::bad_alloc&) {
      state_->processes.CountForOldest(format::HealthCounter::kLinesDropped);
    }
  }
  observer_->Stop(steady_clock::now() + setup_->options.limits.stop_deadline);
}

}  // namespace dwell::outside
