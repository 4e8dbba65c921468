// The observer's readings of each thread's usage and counters. They stand in for the baselines that
// the threads would otherwise take themselves.

#ifndef DWELL_TELEMETRY_OBSERVE_BASELINES_H_
#define DWELL_TELEMETRY_OBSERVE_BASELINES_H_

#include <array>
#include <vector>

#include "telemetry/counters/usual_counts.h"
#include "telemetry/diagnose/hold.h"
#include "telemetry/observe/run_setup.h"
#include "telemetry/observe/thread_files.h"
#include "telemetry/os/mapped_array.h"
#include "telemetry/os/mutex.h"
#include "telemetry/state/run_state.h"

namespace dwell::internal {

// A copy of what is known of one thread.
struct ThreadHistory {
  std::vector<Reading> readings;                        // Oldest first.
  std::vector<pmu::Reading> counters;                   // One for each of those, or none at all.
  std::array<pmu::Missing, pmu::kMaxEvents> missing{};  // For each entry of the plan.
  UsualCounts usual;
};

// All but HistoryOf is for the scanner, and never allocates.
class Baselines {
 public:
  static constexpr std::size_t kKept = 24;

  // What the scanner knows of a thread as it is read.
  struct Moment {
    Tick keep_from = kNoTick;  // The begin of an event that may yet need the readings around it.
    bool in_long_event = false;
    bool times_suffice = false;  // The event is not yet likely to need a record.
    std::uint64_t slow_events = 0;
    bool has_own_counters = false;
    Position position{};
  };

  Baselines(const RunSetup& setup, RunState& state);

  // Starts on a new thread at this index. False if there is no room for it.
  bool Attach(std::size_t index, int pid, int tid) noexcept;
  // The readings stay, for a record that is still to be written.
  void Detach(std::size_t index) noexcept;

  // Takes a reading. Returns whether it had to open something first, which may have blocked.
  bool Read(std::size_t index, const Moment& moment) noexcept;

  // As of the last reading.
  char StateOf(std::size_t index) const noexcept { return tracks_[index].state; }
  bool WaitsForCpu(std::size_t index) const noexcept { return tracks_[index].waits_for_cpu; }
  // How long it had waited for a CPU: without a break, within its long event, or since the reading
  // before.
  Tick LatestWaitForCpuTicks(std::size_t index) const noexcept {
    return std::max(tracks_[index].ready_ticks, tracks_[index].waited_ticks);
  }
  bool HasCounters(std::size_t index) const noexcept { return tracks_[index].counters != nullptr; }

  // Copies the thread's readings into `room`, oldest first, and returns that part of it.
  std::span<const Reading> CopyReadings(std::size_t index,
                                        std::span<Reading, kKept> room) const noexcept;

  // For any thread. Empty if the index has gone to another thread since.
  ThreadHistory HistoryOf(int index, int tid) const;

 private:
  struct CounterTrack {
    bool in_use = false;
    pmu::CounterSet set;
    pmu::Reading readings[kKept];
  };

  struct Track {
    // The scanner's alone.
    ThreadFiles files;
    bool attached = false;
    bool keeps_files = false;
    bool tried_counters = false;
    char state = 0;
    bool waits_for_cpu = false;
    Tick ready_ticks = 0;
    Tick waited_ticks = 0;
    Moment last_moment;

    // The scanner changes these under `mutex_`.
    int tid = 0;
    std::size_t size = 0;
    std::array<std::uint8_t, kKept> order{};  // Places in `readings`, oldest first.
    Reading readings[kKept];
    CounterTrack* counters = nullptr;
    std::array<pmu::Missing, pmu::kMaxEvents> missing{};
    UsualCounts usual;
  };

  void OpenCounters(Track& track) noexcept;
  void CloseCounters(Track& track) noexcept;
  static std::size_t MakeRoom(Track& track, const Reading& next, Tick keep_from) noexcept;
  bool TakeDescriptors(int count) noexcept;

  const RunSetup& setup_;
  RunState& state_;
  const int counters_per_thread_;
  int descriptors_left_;

  // The reporter holds it only to copy, so the scanner never waits long.
  mutable Mutex mutex_;
  MappedArray<CounterTrack> counter_tracks_;
  MappedArray<Track> tracks_;  // By thread index.
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OBSERVE_BASELINES_H_
