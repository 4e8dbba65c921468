// The public calls that change or read a run from the host's own threads.

#include "dwell/dwell.h"
#include "telemetry/record/name_registry.h"
#include "telemetry/record/notes.h"
#include "telemetry/run/embedding.h"

namespace dwell {
namespace {

using internal::Embedding;

template <typename Step>
void WithoutThrowing(const Step& step) noexcept {
  const internal::KeepErrno keep_errno;
  try {
    step();
  } catch (const std::bad_alloc&) {
    // The settings stay as they were.
  }
}

void ApplyChange(const internal::Change& change) noexcept {
  if (change.resource.value_or(0) < 0) return;
  WithoutThrowing([&] {
    Embedding::Get().Apply(change);
    internal::PostNote(internal::Note::Kind::kChangeByHost, change.Describe());
  });
}

// Before the first run, only names can have been refused.
format::LiveHealth HealthOf(const internal::RunState* state) {
  if (state != nullptr) return internal::HealthOf(*state);
  format::LiveHealth health;
  health.counts[static_cast<std::size_t>(format::HealthCounter::kNamesRefused)] =
      internal::RefusedNames();
  return health;
}

Snapshot SnapshotOf(std::optional<int> resource, Period period) {
  using enum format::HealthCounter;
  const std::shared_ptr<internal::RunState> state = Embedding::Get().state();
  Snapshot snapshot;
  if (state != nullptr) snapshot.events = state->statistics.Read(resource, period);
  if (state != nullptr && !resource) {
    snapshot.flows = state->statistics.ReadFlows(period);
    snapshot.keys = state->statistics.ReadKeys(period);
  }
  const format::LiveHealth health = HealthOf(state.get());
  snapshot.health = {.slow_written = health[kSlowWritten],
                     .slow_suppressed = health[kSlowSuppressed],
                     .slow_dropped = health[kSlowDropped],
                     .profile_written = health[kProfileWritten],
                     .profile_dropped = health[kProfileDropped],
                     .lines_dropped = health[kLinesDropped],
                     .clock_anomalies = health[kClockAnomalies],
                     .unrecorded = health[kUnrecorded],
                     .too_deep = health[kTooDeep],
                     .abandoned = health[kAbandoned],
                     .tags_dropped = health[kTagsDropped],
                     .names_refused = health[kNamesRefused],
                     .memory_bytes = health.memory_bytes,
                     .descriptors = health.descriptors,
                     .reentered = health[kReentered],
                     .flows_unended = health[kFlowsUnended],
                     .left_open = health[kLeftOpen],
                     .hook_calls_lost = health[kHookCallsLost],
                     .dumps_lost = health[kDumpsLost]};
  return snapshot;
}

}  // namespace

void ProfileManager::SetMode(Mode mode) noexcept {
  ApplyChange({.resource = index(), .mode = mode});
}

void ProfileManager::SetThreshold(std::chrono::nanoseconds threshold) noexcept {
  ApplyChange({.resource = index(), .threshold = threshold});
}

void ProfileManager::StartWindow() noexcept {
  WithoutThrowing([this] {
    if (const auto state = Embedding::Get().state()) state->statistics.StartWindow(index());
  });
}

void SetMode(Mode mode) noexcept { ApplyChange({.mode = mode}); }

void SetThreshold(std::chrono::nanoseconds threshold) noexcept {
  ApplyChange({.threshold = threshold});
}

void SetThreshold(EventType type, std::chrono::nanoseconds threshold) noexcept {
  WithoutThrowing([&] {
    ApplyChange({.event = std::string(internal::RegisteredNames().events[internal::Index(type)]),
                 .threshold = threshold});
  });
}

void SetThreshold(FlowType type, std::chrono::nanoseconds threshold) noexcept {
  WithoutThrowing([&] {
    ApplyChange({.threshold = threshold,
                 .flow = std::string(internal::RegisteredNames().flows[internal::Index(type)])});
  });
}

Snapshot TakeSnapshot(Period period) { return SnapshotOf(std::nullopt, period); }

Snapshot TakeSnapshot(const ProfileManager& profile, Period period) {
  return SnapshotOf(profile.index(), period);
}

std::string PrometheusText() {
  using internal::LiveView;
  const std::shared_ptr<internal::RunState> state = Embedding::Get().state();
  return internal::PrometheusText(state != nullptr ? LiveView::Take(*state, Period::kLifetime)
                                                   : LiveView{.health = HealthOf(nullptr)},
                                  {})
      .text;
}

}  // namespace dwell
