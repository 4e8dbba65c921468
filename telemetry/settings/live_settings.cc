#include "telemetry/settings/live_settings.h"

#include <algorithm>

namespace dwell::internal {
namespace {

using std::chrono::nanoseconds;

constexpr int kBaselinesPerThreshold = 20;
constexpr nanoseconds kLongestBaselineInterval = std::chrono::milliseconds(50);

// Enough to see any slow event before it reaches the threshold.
constexpr int kScansPerThreshold = 2;
constexpr nanoseconds kShortestScanInterval = std::chrono::milliseconds(2);
constexpr nanoseconds kLongestScanInterval = std::chrono::milliseconds(100);
// Profile rings fill quickly, and the scanner is what calls the reporter to them.
constexpr nanoseconds kProfileScanInterval = std::chrono::milliseconds(5);

}  // namespace

void LiveSettings::Begin(ModesAndThresholds settings, Rules rules) {
  const MutexLock lock(mutex_);
  DWELL_ASSERT(!running_);
  running_ = true;
  rules_ = rules;
  lasting_ = std::move(settings);
  Publish(std::nullopt);
}

void LiveSettings::End() {
  const MutexLock lock(mutex_);
  running_ = false;
  timed_.clear();
  for (std::size_t index = 0; index < kMaxResources; ++index) {
    SharedSettings::Resource& shared = segment_.header().settings.resources[index];
    shared.mode.store(Mode::kOff);
    if (rules_.listener != nullptr) rules_.listener(index, shared);
  }
}

bool LiveSettings::Apply(const Change& change) {
  const MutexLock lock(mutex_);
  if (!running_) return false;
  if (change.mode) change.resource ? void(timed_.erase(change.resource)) : timed_.clear();
  lasting_.Apply(change);
  Publish(change.profile_threshold ? std::nullopt : change.resource);
  return true;
}

void LiveSettings::SetModeUntil(std::optional<int> resource, Mode mode, std::int64_t until_ns) {
  const MutexLock lock(mutex_);
  if (!running_) return;
  timed_[resource] = {mode, until_ns};
  for (int index = 0; !resource && index < kMaxResources; ++index) timed_[index] = {mode, until_ns};
  Publish(resource);
}

bool LiveSettings::EndTimedModes(std::int64_t now_ns) {
  const MutexLock lock(mutex_);
  const bool any = std::erase_if(
      timed_, [now_ns](const auto& entry) { return entry.second.until_ns <= now_ns; });
  if (any) Publish(std::nullopt);
  return any;
}

std::optional<std::int64_t> LiveSettings::NextTimedEndNs() {
  const MutexLock lock(mutex_);
  std::optional<std::int64_t> next_ns;
  for (const auto& [resource, timed] : timed_) {
    next_ns = std::min(next_ns.value_or(INT64_MAX), timed.until_ns);
  }
  return next_ns;
}

void LiveSettings::Replace(ModesAndThresholds settings) {
  const MutexLock lock(mutex_);
  if (!running_) return;
  lasting_ = std::move(settings);
  Publish(std::nullopt);
}

void LiveSettings::Refresh() {
  const MutexLock lock(mutex_);
  if (running_ && lasting_.event_thresholds.size() + lasting_.flow_thresholds.size() > 0)
    Publish(std::nullopt);
}

ModesAndThresholds LiveSettings::Current() {
  const MutexLock lock(mutex_);
  return InForce();
}

ModesAndThresholds LiveSettings::InForce() const {
  ModesAndThresholds settings = lasting_;
  if (timed_.empty()) return settings;
  if (timed_.contains(std::nullopt)) settings.mode = timed_.at(std::nullopt).mode;
  for (int index = 0; index < kMaxResources; ++index) {
    const Mode mode = timed_.contains(index) ? timed_.at(index).mode : lasting_.ModeOf(index);
    if (mode != settings.ModeOf(index)) settings.resources[index].mode = mode;
  }
  return settings;
}

void LiveSettings::PublishResource(int index, Mode mode, nanoseconds threshold,
                                   nanoseconds lowest) {
  const bool profiling = mode == Mode::kProfile;
  if (profiling && !profiling_[index]) statistics_.StartWindow(index);
  profiling_[index] = profiling;
  const bool own_baselines =
      rules_.always_own_baselines || profiling || lowest < kLeastObservedThreshold;
  own_baselines_[index] = own_baselines && mode != Mode::kOff;

  SharedSettings::Resource& shared = segment_.header().settings.resources[index];
  shared.threshold_ticks.store(rate_.Ticks(threshold));
  shared.trigger_ticks.store(rate_.Ticks(lowest));
  shared.baseline_interval_ticks.store(
      own_baselines
          ? rate_.Ticks(std::min(lowest / kBaselinesPerThreshold, kLongestBaselineInterval))
          : SharedSettings::kNever);
  if (own_baselines_[index]) segment_.header().settings.any_own_baselines.store(1);
  shared.mode.store(mode);
  if (rules_.listener != nullptr) rules_.listener(index, shared);
}

void LiveSettings::Publish(std::optional<int> only_resource) {
  SharedSettings& shared = segment_.header().settings;
  const ModesAndThresholds settings = InForce();
  nanoseconds lowest_by_event = nanoseconds::max();
  for (const auto& [name, threshold] : settings.event_thresholds)
    lowest_by_event = std::min(lowest_by_event, threshold);
  const auto lowest_threshold = [&](int resource) {
    return std::min(settings.ThresholdOf(resource), lowest_by_event);
  };

  const std::size_t known_types = only_resource ? 0 : names_.event_types();
  for (std::size_t type = 0; !only_resource && type < kMaxEventTypes; ++type) {
    const auto own = type < known_types
                         ? settings.ThresholdOf(names_.Of(static_cast<EventType>(type)))
                         : std::nullopt;
    shared.event_threshold_ticks[type].store(own ? rate_.Ticks(*own)
                                                 : SharedSettings::kNoThreshold);
  }
  for (std::size_t type = 0; !only_resource && type < kMaxFlowTypes; ++type) {
    shared.flow_threshold_ticks[type].store(
        rate_.Ticks(type < names_.flow_types()
                        ? settings.ThresholdOfFlow(names_.Of(static_cast<FlowType>(type)))
                        : settings.threshold));
  }
  shared.profile_threshold_ticks.store(rate_.Ticks(settings.profile_threshold));
  for (int index = only_resource.value_or(0); index <= only_resource.value_or(kMaxResources - 1);
       ++index) {
    const Mode mode = settings.ModeOf(index);
    PublishResource(
        index, mode, settings.ThresholdOf(index),
        std::min(lowest_threshold(index),
                 mode == Mode::kProfile ? settings.profile_threshold : nanoseconds::max()));
  }
  // Threads that no longer need counters of their own close them at their next event.
  if (own_baselines_.none() && shared.any_own_baselines.exchange(0) != 0)
    segment_.AskThreadsToCheck();

  const auto interval_for = [&](int resource) {
    const Mode mode = settings.ModeOf(resource);
    if (mode == Mode::kOff) return kLongestScanInterval;
    return std::clamp(lowest_threshold(resource) / kScansPerThreshold, kShortestScanInterval,
                      mode == Mode::kProfile ? kProfileScanInterval : kLongestScanInterval);
  };
  nanoseconds interval = interval_for(-1);  // Any resource without settings of its own.
  for (const auto& [index, own] : settings.resources)
    interval = std::min(interval, interval_for(index));
  scan_interval_.store(interval);
}

}  // namespace dwell::internal
