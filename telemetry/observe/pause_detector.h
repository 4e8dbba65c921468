// Notices when the whole process, or its machine, stood still.
//
// The scanner sleeps for known times and blocks on nothing. So whatever time it did not mean to
// sleep, and spent neither on a CPU nor waiting for one, it spent stopped. For example, it asks for
// 10 ms and comes back after 310 ms, having waited 1 ms for a CPU: the pause was 299 ms.

#ifndef DWELL_TELEMETRY_OBSERVE_PAUSE_DETECTOR_H_
#define DWELL_TELEMETRY_OBSERVE_PAUSE_DETECTOR_H_

#include <optional>

#include "dwell/environment.h"
#include "telemetry/clock/tick_clock.h"
#include "telemetry/observe/hold_log.h"
#include "telemetry/os/descriptors.h"
#include "telemetry/os/mutex.h"
#include "telemetry/segment/segment.h"

namespace dwell::internal {

// All but PausedTicks and PausedUntil is for the scanner.
class PauseDetector {
 public:
  PauseDetector(Os& os, Segment segment, TickRate rate) : os_(os), segment_(segment), rate_(rate) {}

  // Call these around each sleep. `may_have_blocked` says that the work since the last sleep
  // included a call that can block, so that time lost in it proves nothing. `due` is when the sleep
  // should have ended.
  void BeforeSleep(bool may_have_blocked) noexcept;
  void AfterSleep(Tick due) noexcept;
  void Close() noexcept { schedstat_.reset(); }

  Tick PausedTicks(Tick from, Tick to) const noexcept;
  // The same for a pause that ended within `slack` of `to`.
  Tick PausedUntil(Tick from, Tick to, Tick slack) const noexcept;

 private:
  // Notes a pause if the time since `from` was not all spent on a CPU or waiting for one.
  void AccountSince(Tick from) noexcept;
  bool AnyEventBegan(Tick from, Tick to) const noexcept;

  Os& os_;
  const Segment segment_;
  const TickRate rate_;
  std::optional<Descriptor> schedstat_;
  Tick accounted_until_ = kNoTick;
  std::int64_t busy_ns_ = 0;  // On a CPU or waiting for one, as of then.

  mutable Mutex mutex_;
  HoldLog pauses_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OBSERVE_PAUSE_DETECTOR_H_
