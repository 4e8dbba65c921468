// The modes and thresholds that can change while a run goes on. Safe from any thread. It is the
// only writer of the segment's settings.

#ifndef DWELL_TELEMETRY_SETTINGS_LIVE_SETTINGS_H_
#define DWELL_TELEMETRY_SETTINGS_LIVE_SETTINGS_H_

#include <atomic>
#include <bitset>
#include <chrono>
#include <map>
#include <optional>

#include "telemetry/clock/tick_clock.h"
#include "telemetry/os/mutex.h"
#include "telemetry/segment/segment.h"
#include "telemetry/settings/thresholds.h"
#include "telemetry/stats/statistics.h"

namespace dwell::internal {

class LiveSettings {
 public:
  // Under this threshold, as in profile mode, no observer is fine enough, and threads take their
  // own baselines.
  static constexpr std::chrono::milliseconds kLeastObservedThreshold{5};

  struct Rules {
    bool always_own_baselines = false;
    // Is told of each resource's new settings. May be null.
    void (*listener)(std::size_t resource,
                     const SharedSettings::Resource& settings) noexcept = nullptr;
  };

  LiveSettings(Segment segment, const Names& names, Statistics& statistics, TickRate rate)
      : segment_(segment), names_(names), statistics_(statistics), rate_(rate) {}

  // Turns the resources on, and off again.
  void Begin(ModesAndThresholds settings, Rules rules);
  void End();

  // False outside the run.
  bool Apply(const Change& change);

  // Lays a mode over the lasting one until `until_ns`, or until the mode is set again.
  void SetModeUntil(std::optional<int> resource, Mode mode, std::int64_t until_ns);
  // Ends the timed modes that are due, and says whether there were any.
  bool EndTimedModes(std::int64_t now_ns);
  std::optional<std::int64_t> NextTimedEndNs();

  // Replaces all but the timed modes.
  void Replace(ModesAndThresholds settings);
  // Finds the thresholds of event types that were registered since Begin.
  void Refresh();

  ModesAndThresholds Current();

  // How often the scanner should look while events flow.
  std::chrono::nanoseconds ScanInterval() const { return scan_interval_.load(); }

 private:
  struct TimedMode {
    Mode mode;
    std::int64_t until_ns;
  };

  ModesAndThresholds InForce() const DWELL_REQUIRES(mutex_);
  void Publish(std::optional<int> only_resource) DWELL_REQUIRES(mutex_);
  // `lowest` is the lowest threshold of any event type on it.
  void PublishResource(int index, Mode mode, std::chrono::nanoseconds threshold,
                       std::chrono::nanoseconds lowest) DWELL_REQUIRES(mutex_);

  const Segment segment_;
  const Names& names_;
  Statistics& statistics_;
  const TickRate rate_;
  std::atomic<std::chrono::nanoseconds> scan_interval_{};

  Mutex mutex_;
  bool running_ DWELL_GUARDED_BY(mutex_) = false;
  Rules rules_ DWELL_GUARDED_BY(mutex_);
  ModesAndThresholds lasting_ DWELL_GUARDED_BY(mutex_);
  // A timed mode for all has an entry for each resource, and one with no index for the default.
  std::map<std::optional<int>, TimedMode> timed_ DWELL_GUARDED_BY(mutex_);
  // By resource.
  std::bitset<kMaxResources> profiling_ DWELL_GUARDED_BY(mutex_);
  std::bitset<kMaxResources> own_baselines_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SETTINGS_LIVE_SETTINGS_H_
