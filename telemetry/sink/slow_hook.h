// Stands between the reporter and the host's `on_slow`, so that a hook which blocks or throws holds
// up nothing else.

#ifndef DWELL_TELEMETRY_SINK_SLOW_HOOK_H_
#define DWELL_TELEMETRY_SINK_SLOW_HOOK_H_

#include <deque>
#include <functional>

#include "dwell/slow_record.h"
#include "telemetry/os/mutex.h"
#include "telemetry/os/wakeup.h"

namespace dwell::internal {

class SlowHook {
 public:
  // Without a thread, Post calls the hook at once. `on_lost` hears of each call that was not made,
  // or that threw.
  SlowHook(std::function<void(const SlowRecord&)> hook, bool has_thread,
           std::function<void()> on_lost)
      : hook_(std::move(hook)), has_thread_(has_thread), on_lost_(std::move(on_lost)) {}

  bool is_set() const { return hook_ != nullptr; }

  // For the reporter's thread.
  void Post(SlowRecord record);

  // For its own thread: makes one call, which may block. False if none waits.
  bool CallNext() noexcept;
  Wakeup& wakeup() { return wakeup_; }

 private:
  static constexpr std::size_t kMostWaiting = 128;

  void Call(const SlowRecord& record) noexcept;

  const std::function<void(const SlowRecord&)> hook_;
  const bool has_thread_;
  const std::function<void()> on_lost_;
  Wakeup wakeup_;

  Mutex mutex_;
  std::deque<SlowRecord> waiting_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SINK_SLOW_HOOK_H_
