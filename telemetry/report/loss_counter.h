// Counts the events that got no record, until a loss line has told of them. Safe from any thread.

#ifndef DWELL_TELEMETRY_REPORT_LOSS_COUNTER_H_
#define DWELL_TELEMETRY_REPORT_LOSS_COUNTER_H_

#include <map>
#include <memory>
#include <vector>

#include "telemetry/os/mutex.h"
#include "telemetry/state/processes.h"

namespace dwell::internal {

struct Loss {
  bool empty() const { return (suppressed | dropped | profile_dropped) == 0; }

  std::uint64_t suppressed = 0;
  std::uint64_t dropped = 0;
  std::uint64_t profile_dropped = 0;
};

class LossCounter {
 public:
  struct Entry {
    std::shared_ptr<WatchedProcess> process;
    SeriesId id;
    Loss loss;
  };

  // Adds to the process's health too. Without memory, only that is done.
  void Add(const Entry& entry) noexcept;
  // For an entry whose line could not be written.
  void PutBack(const Entry& entry) noexcept;

  std::vector<Entry> TakeAll();
  bool empty() const;

 private:
  mutable Mutex mutex_;
  // By run, resource and type.
  std::map<std::tuple<std::uint64_t, int, EventType>, Entry> entries_ DWELL_GUARDED_BY(mutex_);
};

// Goes with a slow event on its way to the log, and counts it exactly once. If it is destroyed
// before anyone has said what became of the event, as when memory runs out, that was a drop.
class SlowEventReceipt {
 public:
  SlowEventReceipt(LossCounter& losses, std::shared_ptr<WatchedProcess> process,
                   SeriesId id) noexcept
      : losses_(losses), process_(std::move(process)), id_(id) {}
  SlowEventReceipt(SlowEventReceipt&&) = default;
  ~SlowEventReceipt() { Lose({.dropped = 1}); }

  const std::shared_ptr<WatchedProcess>& process() const { return process_; }

  void Suppressed() noexcept { Lose({.suppressed = 1}); }
  void Written() noexcept {
    std::exchange(process_, nullptr)->Count(format::HealthCounter::kSlowWritten);
  }

 private:
  void Lose(const Loss& loss) noexcept {
    if (process_ != nullptr) losses_.Add({std::exchange(process_, nullptr), id_, loss});
  }

  LossCounter& losses_;
  std::shared_ptr<WatchedProcess> process_;  // Null once the event is counted.
  const SeriesId id_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_LOSS_COUNTER_H_
