// Stands between the reporter and the log, so that a slow log holds up nothing else.
//
// While the log keeps up, lines are written in the order in which they came. When it falls behind,
// the lanes take turns, so that a flood of one kind of line starves no other, and each gives its
// highest rank first. Slow records are dropped after a while, but for the costliest. Whoever posts
// a line always hears what became of it.

#ifndef DWELL_TELEMETRY_SINK_LOG_WRITER_H_
#define DWELL_TELEMETRY_SINK_LOG_WRITER_H_

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <optional>
#include <string>

#include "telemetry/os/memory_budget.h"
#include "telemetry/os/mutex.h"
#include "telemetry/os/wakeup.h"
#include "telemetry/sink/outputs.h"

namespace dwell::internal {

enum class LogLane : std::uint8_t {
  kAccounts,  // Headers, health, losses, summaries and notices.
  kSlow,
  kNotes,  // Stuck events, marks and the host's changes.
  kProfile,
};

// The ranks above 0 outside kSlow, where an event's rank is its cost.
enum LogRank : std::uint8_t { kStuckRank = 1, kLossRank, kHealthRank, kHeaderRank };

struct LogEntry {
  LogLane lane;
  std::string lines = {};     // Without the last line's end. Only kProfile has more than one.
  std::string readable = {};  // For people.
  std::uint64_t rank = 0;     // A higher one is kept first.
  // Is called once, on any thread, with the number of lines written. It must not throw.
  std::function<void(std::size_t written)> when_done = {};
  // Work that may block, and that the line tells of. It is done on the log's thread, just before.
  std::function<void(LogEntry&)> prepare = {};
};

// All but WriteNext is for the reporter's thread.
class LogWriter {
 public:
  // Without a thread, Post writes at once.
  LogWriter(Outputs& outputs, MemoryBudget& budget, bool has_thread)
      : outputs_(outputs), budget_(budget), has_thread_(has_thread) {}
  LogWriter(const LogWriter&) = delete;
  ~LogWriter();

  bool has_thread() const { return has_thread_; }

  void Post(LogEntry entry) noexcept;
  // Whether a line that can wait should be posted now.
  bool HasRoomIn(LogLane lane) const;
  // Drops the slow records that have waited too long. Returns whether any others still wait.
  bool DropStale() noexcept;
  // Drops all that waits outside kAccounts.
  void DropAllButAccounts() noexcept;
  bool HasWrittenAllUntil(std::chrono::steady_clock::time_point time) const;
  bool WaitUntilEmpty(std::chrono::steady_clock::time_point deadline);

  // For its own thread: writes one entry, and may block. False if none waits.
  bool WriteNext() noexcept;
  Wakeup& wakeup() { return wakeup_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Queued {
    LogEntry entry;
    Clock::time_point posted_at;
  };
  using Queue = std::list<Queued>;

  struct Lane {
    Queue queue;  // Oldest first.
    std::size_t bytes = 0;
  };

  Lane& LaneOf(LogLane lane) DWELL_REQUIRES(mutex_) {
    return lanes_[static_cast<std::size_t>(lane)];
  }
  std::size_t MostBytesIn(LogLane lane) const;
  // Moves an entry out of its lane, with no allocation.
  void Move(Queue::iterator entry, Queue& to) DWELL_REQUIRES(mutex_);
  void ChooseNext(Queue& to) DWELL_REQUIRES(mutex_);
  void Write(LogEntry& entry) noexcept;
  static void Drop(Queue& entries) noexcept;

  Outputs& outputs_;
  MemoryBudget& budget_;
  const bool has_thread_;
  Wakeup wakeup_;
  Wakeup emptied_;

  mutable Mutex mutex_;
  std::array<Lane, 4> lanes_ DWELL_GUARDED_BY(mutex_);
  std::size_t last_lane_ DWELL_GUARDED_BY(mutex_) = 3;  // So the first turn is the header's.
  // When the entry that is being written was posted.
  std::optional<Clock::time_point> writing_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SINK_LOG_WRITER_H_
