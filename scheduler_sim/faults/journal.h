// The faults that really struck, and on request each handler that ran: the truth that dwell's
// verdicts and its history are checked against.

#ifndef DWELL_SCHEDULER_SIM_FAULTS_JOURNAL_H_
#define DWELL_SCHEDULER_SIM_FAULTS_JOURNAL_H_

#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "scheduler_sim/workload/workload.h"

namespace dwell::sim {

struct Injection {
  const FaultSpec* fault = nullptr;
  int tid = 0;
  // On the monotonic clock, as `begin_us` is in dwell's log.
  Duration begin{};
  Duration end{};
};

// It lies around dwell's event, on the simulator's own clock.
struct HandlerRun {
  std::size_t resource = 0;
  EventKind kind{};
  int tid = 0;
  Duration begin{};
  Duration end{};
};

class Journal {
 public:
  virtual ~Journal() = default;

  // From the thread that was struck.
  virtual void Add(const Injection& injection) = 0;

  virtual bool lists_runs() const { return false; }
  virtual void AddRun(const HandlerRun& /*run*/) {}
};

// Writes JSON Lines. They are buffered, so that a stall is seldom lengthened by its own record.
class JournalFile final : public Journal {
 public:
  static absl::StatusOr<std::unique_ptr<JournalFile>> Create(const std::string& path,
                                                             bool lists_runs);
  ~JournalFile() override { Close().IgnoreError(); }

  void Add(const Injection& injection) override;
  bool lists_runs() const override { return lists_runs_; }
  void AddRun(const HandlerRun& run) override;

  // Not OK if any line was lost.
  absl::Status Close();

 private:
  JournalFile(std::string path, std::FILE* file, bool lists_runs)
      : path_(std::move(path)), lists_runs_(lists_runs), file_(file) {}

  void Write(const std::string& line);

  const std::string path_;
  const bool lists_runs_;
  std::mutex mutex_;
  std::FILE* file_;
  int error_ = 0;
};

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_FAULTS_JOURNAL_H_
