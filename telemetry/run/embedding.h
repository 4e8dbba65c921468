// The one owner of all that dwell keeps in a host that embeds it. It is never destroyed, since
// threads may record while the process exits. The child of a fork gets a new one, since the
// parent's locks and threads mean nothing there.

#ifndef DWELL_TELEMETRY_RUN_EMBEDDING_H_
#define DWELL_TELEMETRY_RUN_EMBEDDING_H_

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "dwell/options.h"
#include "telemetry/observe/observer.h"
#include "telemetry/record/run_services.h"
#include "telemetry/run/host_segments.h"

namespace dwell::internal {

// Safe from any thread.
class Embedding {
 public:
  static Embedding& Get();
  // Whether dwell could arrange to hear of forks and of threads that end.
  static bool HooksWork();

  // `options` have been checked.
  absl::Status Start(const Options& options);
  void Poll();
  void Stop();

  // Between runs, a change is kept for the next one.
  void Apply(const Change& change);

  // Of the current run, or else of the last. Null before the first.
  std::shared_ptr<RunState> state() const;

 private:
  // What lives from one Start to its Stop.
  struct Run {
    std::shared_ptr<const RunSetup> setup;
    std::shared_ptr<RunState> state;
    std::shared_ptr<Observer> observer;
    std::unique_ptr<RunServices> services;
  };

  static void ResetInChild();

  absl::Status BeginRun(const Options& options) DWELL_REQUIRES(run_mutex_);
  void EndRun() DWELL_REQUIRES(run_mutex_);

  Mutex run_mutex_;
  std::unique_ptr<Run> run_ DWELL_GUARDED_BY(run_mutex_);
  std::uint64_t runs_started_ DWELL_GUARDED_BY(run_mutex_) = 0;
  HostSegments segments_;  // Under `run_mutex_`, but for the child of a fork.
  // Runs that a host's thread was still using at Stop's deadline.
  std::vector<std::unique_ptr<Run>> kept_for_stragglers_ DWELL_GUARDED_BY(run_mutex_);

  // It is never held while anything waits for the log.
  mutable Mutex state_mutex_;
  std::shared_ptr<RunState> state_ DWELL_GUARDED_BY(state_mutex_);
  std::vector<Change> early_changes_ DWELL_GUARDED_BY(state_mutex_);

  Embedding* parent_ = nullptr;  // Kept in reach, for leak checkers.
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RUN_EMBEDDING_H_
