#include "telemetry/record/managers.h"

#include <algorithm>

#include "dwell/flow.h"

#include "telemetry/record/name_registry.h"

namespace dwell {
namespace internal {

constinit ProfileManager Managers::all[kMaxResources + 1];

void Managers::Copy(std::size_t index, const SharedSettings::Resource& settings) noexcept {
  DWELL_ASSERT(index < kMaxResources);
  ProfileManager& profile = all[index];
  profile.index_.store(index, std::memory_order_relaxed);
  // The fast path can bin no larger value.
  profile.trigger_ticks_.store(std::min(settings.trigger_ticks.load(), TickBins::kQuickLimit),
                               std::memory_order_relaxed);
  profile.baseline_interval_ticks_.store(settings.baseline_interval_ticks.load(),
                                         std::memory_order_relaxed);
  profile.mode_.store(settings.mode.load());
  any_resource_is_on.store(std::ranges::any_of(
      all, [](const ProfileManager& each) { return each.mode() != Mode::kOff; }));
}

void Managers::TurnAllOff() noexcept {
  for (ProfileManager& profile : all) profile.mode_.store(Mode::kOff);
  any_resource_is_on.store(false);
}

}  // namespace internal

ProfileManager& ProfileManager::Get(int index) noexcept {
  if (index >= 0 && index < kMaxResources) return internal::Managers::At(index);
  internal::CountRefusedName();
  return internal::Managers::At(kMaxResources);
}

int ProfileManager::index() const noexcept {
  const auto index = static_cast<int>(internal::Managers::IndexOf(*this));
  return index < kMaxResources ? index : -1;
}

}  // namespace dwell
