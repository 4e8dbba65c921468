#include "telemetry/sink/slow_hook.h"

namespace dwell::internal {

// The oldest makes way, since a host that sheds load wants to know how things are now.
void SlowHook::Post(SlowRecord record) {
  if (!has_thread_) return Call(record);
  bool was_full = false;
  {
    const MutexLock lock(mutex_);
    was_full = waiting_.size() == kMostWaiting;
    if (was_full) waiting_.pop_front();
    waiting_.push_back(std::move(record));
  }
  if (was_full) on_lost_();
  wakeup_.Notify();
}

bool SlowHook::CallNext() noexcept {
  SlowRecord record;
  {
    const MutexLock lock(mutex_);
    if (waiting_.empty()) return false;
    record = std::move(waiting_.front());
    waiting_.pop_front();
  }
  Call(record);
  return true;
}

void SlowHook::Call(const SlowRecord& record) noexcept {
  try {
    hook_(record);
  } catch (...) {
    on_lost_();
  }
}

}  // namespace dwell::internal
