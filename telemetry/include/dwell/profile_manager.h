// One ProfileManager stands for one scheduler instance in the host: a device, a node, a shard.
//
// Every method is safe from many threads at once, and before Start or after Stop. Managers live as
// long as the process and share no statistics, mode or threshold.

#ifndef DWELL_PROFILE_MANAGER_H_
#define DWELL_PROFILE_MANAGER_H_

#ifdef DWELL_DISABLE
#pragma GCC system_header  // The empty bodies leave their parameters unused.
#endif

#include <atomic>
#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "dwell/clock.h"
#include "dwell/internal/linkage.h"
#include "dwell/names.h"

namespace dwell {

inline constexpr int kMaxResources = 256;

enum class Mode : std::uint8_t {
  kOff,      // Nothing: one load and one branch.
  kWatch,    // Statistics for every event, and a record for each slow one.
  kProfile,  // Also a record for every event above the profile threshold.
};

namespace internal {
struct Managers;
}  // namespace internal

class alignas(64) ProfileManager {
 public:
  // An index outside 0 to 255 gives a manager that is always off, and is counted in Health.
  DWELL_API static ProfileManager& Get(int index) noexcept DWELL_IF_DISABLED(Unused());

  ProfileManager(const ProfileManager&) = delete;
  ProfileManager& operator=(const ProfileManager&) = delete;

  DWELL_API int index() const noexcept DWELL_IF_DISABLED(0);

  // kOff whenever dwell is not running.
  Mode mode() const noexcept { return mode_.load(std::memory_order_relaxed); }

  // An event that has begun is measured to its end, whatever the mode becomes. Entering kProfile
  // starts a new window. A mode or threshold set before Start wins over the options of that run.
  DWELL_API void SetMode(Mode mode) noexcept DWELL_IF_DISABLED();
  DWELL_API void SetThreshold(std::chrono::nanoseconds threshold) noexcept DWELL_IF_DISABLED();

  // What people call the resource, such as "orders". Outputs give it beside the index. It is
  // copied.
  DWELL_API void SetName(std::string_view name) noexcept DWELL_IF_DISABLED();

  // Starts a new statistics window. Lifetime figures go on.
  DWELL_API void StartWindow() noexcept DWELL_IF_DISABLED();

  // Does now what the calling thread's first such event would do: takes its memory and its first
  // baseline. Call it after Start.
  DWELL_API void PrepareThread(EventType type, std::initializer_list<Bucket> buckets = {},
                               std::initializer_list<SpanType> spans = {}) noexcept
      DWELL_IF_DISABLED();

  // Adds a duration to the statistics of `span`, which are listed under `type`. It needs no open
  // event, and is never part of a cost.
  DWELL_API void RecordSpan(EventType type, SpanType span, Tick began_at, Tick ended_at) noexcept
      DWELL_IF_DISABLED();

 private:
  friend struct internal::Managers;

  constexpr ProfileManager() = default;

#ifdef DWELL_DISABLE
  static ProfileManager& Unused() noexcept {
    static ProfileManager manager;
    return manager;
  }
#endif

  // Copies of the settings in force, where the fast path finds them in one cache line.
  std::atomic<Mode> mode_{Mode::kOff};
  std::atomic<Tick> trigger_ticks_{0};
  std::atomic<Tick> baseline_interval_ticks_{0};
  std::atomic<std::uint64_t> index_{0};
};

// The same for every resource. These replace what was set for single resources.
DWELL_API void SetMode(Mode mode) noexcept DWELL_IF_DISABLED();
DWELL_API void SetThreshold(std::chrono::nanoseconds threshold) noexcept DWELL_IF_DISABLED();

DWELL_API void SetThreshold(FlowType type, std::chrono::nanoseconds threshold) noexcept
    DWELL_IF_DISABLED();

// An event type's threshold holds on every resource, and wins over the resource's.
DWELL_API void SetThreshold(EventType type, std::chrono::nanoseconds threshold) noexcept
    DWELL_IF_DISABLED();

}  // namespace dwell

#endif  // DWELL_PROFILE_MANAGER_H_
