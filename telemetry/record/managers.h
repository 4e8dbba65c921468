// The process's ProfileManagers, and the copies of the settings that they hold.

#ifndef DWELL_TELEMETRY_RECORD_MANAGERS_H_
#define DWELL_TELEMETRY_RECORD_MANAGERS_H_

#include "dwell/profile_manager.h"
#include "telemetry/segment/header.h"

namespace dwell::internal {

struct Managers {
  static ProfileManager& At(std::size_t index) noexcept { return all[index]; }
  static std::size_t IndexOf(const ProfileManager& profile) noexcept { return &profile - all; }
  // The same without arithmetic, for a manager that is on.
  static std::size_t QuickIndexOf(const ProfileManager& profile) noexcept {
    return Peek(profile.index_);
  }

  static Tick TriggerTicks(const ProfileManager& profile) noexcept {
    return Peek(profile.trigger_ticks_);
  }
  static Tick BaselineIntervalTicks(const ProfileManager& profile) noexcept {
    return Peek(profile.baseline_interval_ticks_);
  }

  static void Copy(std::size_t index, const SharedSettings::Resource& settings) noexcept;
  static void TurnAllOff() noexcept;

  // The last one stands for every index out of range, and is always off.
  static ProfileManager all[kMaxResources + 1];
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_MANAGERS_H_
