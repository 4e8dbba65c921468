// The observer's heartbeat. At each round it looks at every thread's slot, takes the baselines that
// are due, and tells the gatherer and the reporter which events are overdue or stuck, or were held
// up before they began.
//
// It allocates nothing, takes no lock of the host's, and writes to no log. So it keeps its beat
// through a stall on the allocator's lock, a failed allocation or a blocked log, and time that it
// loses is a fair sign that the whole process was stopped.

#ifndef DWELL_TELEMETRY_OBSERVE_SCANNER_H_
#define DWELL_TELEMETRY_OBSERVE_SCANNER_H_

#include <atomic>
#include <chrono>

#include "telemetry/observe/baselines.h"
#include "telemetry/observe/bounded_queue.h"
#include "telemetry/observe/gap_watch.h"
#include "telemetry/observe/pause_detector.h"
#include "telemetry/observe/running_event.h"

namespace dwell::internal {

// An event that is still running far past its threshold.
struct StuckEvent {
  RunningEvent event;
  std::uint64_t scan_round = 0;
  char state = 0;  // Of its thread, as in Reading.
};

class Scanner {
 public:
  // An event is stuck at this many thresholds, and is reported again each time its age doubles.
  static constexpr int kStuckThresholds = 4;
  static constexpr std::chrono::milliseconds kLeastStuckAge{50};

  struct Findings {
    std::uint64_t round = 0;
    bool for_gatherer = false;
    bool for_reporter = false;
    bool any_stall_ended = false;
    bool is_cpu_short = false;  // Some thread is kept waiting for one, or just was.
  };

  Scanner(const RunSetup& setup, RunState& state);

  // These four are for the scanner's own thread.
  Findings Round() noexcept;
  void MakeBaselinesDue() noexcept { baselines_at_ = kNoTick; }
  // Sleeps until the next round is due. After some seconds with no event, an embedded scanner parks
  // until one begins.
  void Rest() noexcept;
  void Close() noexcept;

  // The rest is for any thread.
  const Baselines& baselines() const { return baselines_; }
  const PauseDetector& pauses() const { return pauses_; }
  BoundedQueue<OverdueEvent, 256> overdue;
  HeldEvents held;
  BoundedQueue<StuckEvent, 128> stuck;
  std::atomic<std::uint64_t> stuck_dropped{0};  // For lack of room in that queue.

 private:
  // What the scanner remembers of one thread.
  struct Watch {
    struct Level {
      std::uint64_t seq = 0;
      Tick next_stuck_age_ticks = 0;
    };

    std::uint32_t generation = 0;
    int tid = 0;  // 0 while the slot has no thread.
    bool has_baselines = false;
    std::uint64_t last_seq = 0;
    Tick active_at = kNoTick;
    Tick read_at = kNoTick;
    Tick starved_at = kNoTick;  // When it last waited long for a CPU.
    Baselines::Moment moment;
    Tick keep_until = kNoTick;
    GapWatch gaps;
    Tick backlog_end = kNoTick;
    Tick asleep_at = kNoTick;
    // The last event that the gatherer was told of, and when.
    std::uint64_t listed_seq = 0;
    Tick listed_age_ticks = 0;
    char listed_state = 0;
    Level levels[kMaxNesting];
  };

  // A share of the scanner's time, which readings use up.
  struct Allowance {
    void Earn(Tick elapsed_ticks, Tick one_in, Tick most_ticks) {
      ticks =
          std::min(ticks + static_cast<std::int64_t>(std::min(elapsed_ticks / one_in, most_ticks)),
                   static_cast<std::int64_t>(most_ticks));
    }

    std::int64_t ticks = 0;
  };

  // Null if the slot has no thread of a known process.
  Watch* Follow(std::size_t index, ThreadSlot& slot) noexcept;
  bool CanWait(const Watch& watch, const RunningEvent& event) const noexcept;
  void Scan(std::size_t index, ThreadSlot& slot, Watch& watch) noexcept;
  void ScanLoop(std::size_t index, ThreadSlot& slot, Watch& watch) noexcept;
  void ReadThread(std::size_t index, Watch& watch, Allowance& allowance) noexcept;
  void Report(std::size_t index, Watch& watch, std::size_t depth,
              const RunningEvent& event) noexcept;
  void TakeBaselines() noexcept;
  void Sleep(std::chrono::nanoseconds timeout) noexcept;
  void Park() noexcept;
  void WakeWithin(Tick ticks) noexcept { rest_ticks_ = std::min(rest_ticks_, ticks); }

  const RunSetup& setup_;
  RunState& state_;
  const Tick ms_;  // A millisecond, in ticks.
  Baselines baselines_;
  PauseDetector pauses_;
  MappedArray<Watch> watches_;  // By thread index.

  Allowance for_baselines_;
  Allowance for_long_events_;
  std::size_t first_to_scan_ = 0;
  std::size_t next_baseline_ = 0;
  Tick baselines_at_ = kNoTick;
  Tick active_at_ = kNoTick;  // When an event was last seen.

  // Of the current round.
  Tick now_ = kNoTick;
  Tick interval_ticks_ = 0;
  Tick rest_ticks_ = 0;
  bool may_have_blocked_ = false;
  Findings findings_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OBSERVE_SCANNER_H_
