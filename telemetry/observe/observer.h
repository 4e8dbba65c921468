// The observer: the same code whether it is threads of the host or the process of `dwell run`.
//
//   scanner --> gatherer --> inspector --> reporter --> log writer          control server
//      \____________\________________________^
//
// Each part has a thread of its own, and none waits for the one after it. So a part that blocks or
// fails costs only what it would have added.

#ifndef DWELL_TELEMETRY_OBSERVE_OBSERVER_H_
#define DWELL_TELEMETRY_OBSERVE_OBSERVER_H_

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "telemetry/control/server.h"
#include "telemetry/os/background_thread.h"
#include "telemetry/report/reporter.h"

namespace dwell::internal {

// Its threads hold it too, so one that is stuck in a write past Stop's deadline keeps it alive.
// Open, Start, Poll and Stop are for one thread at a time.
class Observer : public std::enable_shared_from_this<Observer> {
 public:
  Observer(std::shared_ptr<const RunSetup> setup, std::shared_ptr<RunState> state);

  // After any failure, call Stop.
  absl::Status OpenLog() { return outputs_.Open(); }
  absl::Status OpenControlSocket(const std::string& path) { return control_->Open(path); }
  // The settings must have begun.
  absl::Status Start();

  // One round of every part, for a run without threads.
  void Poll();

  // Writes what is pending. False if a thread that reads the segment had to be left behind.
  bool Stop(std::chrono::steady_clock::time_point deadline);

  // These are safe from any thread.
  // Has the reporter call `task` soon.
  void Request(Reporter::Task task);
  // Tells the scanner and the gatherer at once of a process that was added.
  void NoticeNewProcess();

 private:
  // A thread, and how it is woken and stopped.
  struct Worker {
    BackgroundThread thread;
    std::atomic<bool> stopping{false};
  };

  std::string HeaderLines();
  // For `dwell dump`. Returns the path that the file will have.
  absl::StatusOr<std::string> PlanDump(std::string_view reason);
  absl::Status StartThread(Worker& worker, const char* name, void (Observer::*loop)());
  void TakeOwnDescriptorTable() const;
  void Scan();
  void Gather();
  Progress CurrentProgress() const;

  void ScanLoop();
  void GatherLoop();
  void InspectLoop();
  void ReportLoop();
  void WriteLoop();
  void HookLoop();
  void ControlLoop();

  const std::shared_ptr<const RunSetup> setup_;
  const std::shared_ptr<RunState> state_;
  LossCounter losses_;
  Outputs outputs_;
  LogWriter log_;
  SlowHook hook_;
  DumpPlanner dumps_;
  Scanner scanner_;
  Gatherer gatherer_;
  Reporter reporter_;
  std::optional<ControlServer> control_;

  // Rounds of the scanner: the last that it finished, the last that it wanted the gatherer for, and
  // the last that the gatherer finished. Then the same two for the inspector.
  std::atomic<std::uint64_t> scanned_round_{0};
  std::atomic<std::uint64_t> requested_round_{0};
  std::atomic<std::uint64_t> gathered_round_{0};
  std::atomic<std::uint64_t> handed_on_round_{0};
  std::atomic<std::uint64_t> inspected_round_{0};
  std::int64_t gather_due_ns_ = 0;
  std::atomic<bool> has_new_process_{false};
  std::atomic<bool> reporter_waits_{false};  // For the scanner or the gatherer.
  std::atomic<bool> reporter_waits_for_inspector_{false};
  decltype(Scanner::overdue)::Batch overdue_;

  bool started_ = false;
  std::atomic<std::chrono::steady_clock::time_point> deadline_{};
  std::atomic<int> stopping_tid_{0};
  std::atomic<bool> abandoned_{false};  // Stop has returned.
  Wakeup gatherer_wakeup_;
  Wakeup inspector_wakeup_;
  Wakeup reporter_wakeup_;
  Worker scanning_;
  Worker gathering_;
  Worker inspecting_;
  Worker reporting_;
  Worker writing_;
  Worker calling_;
  Worker serving_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OBSERVE_OBSERVER_H_
