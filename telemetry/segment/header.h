// The start of a segment: the settings in force, and the directories that lead to everything else.
// All zeros is a valid state of every member.

#ifndef DWELL_TELEMETRY_SEGMENT_HEADER_H_
#define DWELL_TELEMETRY_SEGMENT_HEADER_H_

#include <atomic>
#include <cstdint>

#include "dwell/profile_manager.h"
#include "telemetry/format/vocabulary.h"
#include "telemetry/os/keep_errno.h"
#include "telemetry/os/wakeup.h"
#include "telemetry/segment/capture_ring.h"
#include "telemetry/segment/last_moments.h"
#include "telemetry/segment/names.h"
#include "telemetry/segment/notes.h"
#include "telemetry/segment/service.h"
#include "telemetry/segment/thread_slot.h"

namespace dwell::internal {

inline constexpr std::size_t kMaxThreads = 4096;
inline constexpr std::size_t kMaxProcesses = 1024;

// The modes and thresholds, in ticks. The observer is their only writer.
struct SharedSettings {
  static constexpr Tick kNoThreshold = UINT64_MAX;
  // As a baseline interval: the observer takes the baselines.
  static constexpr Tick kNever = Tick{1} << 62;

  struct Resource {
    std::atomic<Mode> mode;
    std::atomic<Tick> threshold_ticks;
    std::atomic<Tick> trigger_ticks;  // No event under this needs a record, whatever its type.
    std::atomic<Tick> baseline_interval_ticks;  // How often a thread reads its own usage.
  };

  Tick ThresholdTicks(SeriesId id) const noexcept {
    const Tick own = Peek(event_threshold_ticks[Index(id.type())]);
    return own != kNoThreshold ? own : Peek(resources[id.resource()].threshold_ticks);
  }

  Resource resources[kMaxResources];
  std::atomic<Tick> event_threshold_ticks[kMaxEventTypes];
  std::atomic<Tick> flow_threshold_ticks[kMaxFlowTypes];
  std::atomic<Tick> profile_threshold_ticks;
  std::atomic<std::uint8_t> any_own_baselines;  // Whether any resource has an interval.
};

// How recording threads get the scanner's attention. They touch it only on their full paths.
struct Doorbell {
  // The scanner sets `parked` and then looks at `has_work` once more, so one side sees the other.
  void PostWork() noexcept {
    if (has_work.load() == 0) has_work.store(1);
  }

  // Whether the scanner was parked. Only the first caller hears so, and pays for the system call.
  bool WakeIfParked(Tick now) noexcept {
    if (parked.load() == 0 || parked.exchange(0) == 0) return false;
    const KeepErrno keep_errno;
    woken_at.store(now);
    wakeup.Notify();
    return true;
  }

  std::atomic<std::uint8_t> has_work;  // For the reporter.
  std::atomic<std::uint8_t> parked;
  std::atomic<Tick> woken_at;  // So that the scanner can tell how late it came.
  Wakeup wakeup;
};

// How a host's threads ask for the log to be brought up to date. The counts wrap.
struct FlushRequests {
  void SetDone(std::uint32_t number) noexcept {
    if (done.exchange(number) != number) syscall(SYS_futex, &done, FUTEX_WAKE_PRIVATE, INT32_MAX);
  }

  std::atomic<std::uint32_t> asked;
  std::atomic<std::uint32_t> done;    // A futex.
  Relaxed<std::int64_t> deadline_ns;  // How long dwell::Flush waits.
  Relaxed<bool> needs_poll;           // The run has no threads.
};

// One process that records. An embedded host is process 0.
struct ProcessSlot {
  static constexpr std::size_t kMaxProgramBytes = 48;
  void Count(format::HealthCounter counter, std::uint64_t amount = 1) noexcept {
    health[static_cast<std::size_t>(counter)].fetch_add(amount, std::memory_order_relaxed);
  }

  // The pid is negative while the slot is being filled in.
  std::int32_t abs_pid() const noexcept {
    const auto bits = static_cast<std::uint32_t>(pid.load());
    return static_cast<std::int32_t>(bits > INT32_MAX ? 0 - bits : bits);
  }

  Relaxed<Tick> forked_at;  // Its latest fork.

  // Under `dwell run`.
  std::atomic<std::int32_t> pid;  // 0 while the slot is free.
  char program[kMaxProgramBytes];
  DescriptorQuestions questions;
  std::atomic<std::uint64_t> health[format::kHealthNames.size()];
  LossCounts losses;  // Of events that have no series.
};

// What a piece of a segment is for. Each use has a share of the whole, so that none starves the
// rest.
enum class Use : std::uint8_t { kThread, kStatistics, kSlowRing, kProfileRing };

struct SegmentHeader {
  static constexpr std::uint64_t kMagic = 0x6765736c6c657764;  // "dwellseg"
  // Raise it with any change to a type in this folder, or to Frame.
  static constexpr std::uint32_t kVersion = 5;

  std::uint64_t magic;
  std::uint32_t version;

  // Under `dwell run`. They come first, so that a short process touches few pages.
  ShimSettings shim;
  std::atomic<std::uint32_t> joins;  // Processes that took a slot since the observer last looked.
  ProcessNotes process_notes;

  // Memory is handed out from `used` upwards, and never taken back.
  std::atomic<std::uint32_t> used;
  std::atomic<std::uint32_t> limit;
  std::atomic<std::uint32_t> writable;  // An embedded segment is only reserved beyond this.
  std::atomic<std::uint32_t> used_for[4];
  std::atomic<std::uint8_t> reached_limit;
  Relaxed<std::uint8_t> has_resources;  // Some event has been on another than 0.

  std::atomic<std::uint64_t> run_number;  // 0 between runs.
  std::atomic<Tick> ticks_per_ms;
  std::atomic<std::uint32_t> thread_limit;
  std::atomic<std::uint32_t> thread_count;

  FileBacking file;
  RunDescription description;
  FlushRequests flushes;

  alignas(64) HistoryPool history;
  alignas(64) std::atomic<std::uint64_t> scan_round;  // How many rounds the scanner has begun.
  CoarseClock coarse_clock;
  alignas(64) Doorbell doorbell;
  alignas(64) SharedSettings settings;
  SharedOffset<KeyTable> keys[kMaxKeyTypes];
  SharedOffset<ThreadSlot> threads[kMaxThreads];
  alignas(64) std::atomic<std::uint64_t> free_frames;  // For suspended events.
  ProcessSlot processes[kMaxProcesses];
  NameTables names;
  NoteQueue notes;
  Mailboxes mailboxes;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_HEADER_H_
