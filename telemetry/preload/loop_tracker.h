// Tells the wait of a thread's event loop from a wait that one of its handlers makes.
//
// Nothing marks which is which, so it goes by where a wait is called from and how long it may last.
// In doubt a wait is the loop's: a turn that is cut in two is better than idle time as a cost.

#ifndef DWELL_TELEMETRY_PRELOAD_LOOP_TRACKER_H_
#define DWELL_TELEMETRY_PRELOAD_LOOP_TRACKER_H_

#include <algorithm>
#include <cstdint>

namespace dwell::preload {

inline constexpr std::int64_t kForever = INT64_MAX;

struct Wait {
  const void* caller = nullptr;
  std::uintptr_t stack = 0;  // Lower is deeper.
  bool is_epoll = false;
  std::int64_t timeout_us = 0;
};

class LoopTracker {
 public:
  enum class Role : std::uint8_t {
    kLoop,     // It ends the turn.
    kHandler,  // It is part of the turn.
    kNewLoop,  // What was taken for a handler's was the loop's, so the turn held idle time.
  };

  Role Classify(const Wait& wait, bool in_turn, std::int64_t threshold_us) {
    if (!in_turn || !MayBeAHandlers(wait, threshold_us)) return Adopt(wait, Role::kLoop);
    // A handler stops waiting after a while, and a loop never does.
    if (IsTrusted(wait) ? timed_waits_ >= kMostTimedWaits
                        : wait.caller == last_caller_ && wait.timeout_us > 0 &&
                              allowed_us_ >= threshold_us / 2) {
      return Adopt(wait, Role::kNewLoop);
    }
    if (++waits_ > kMostWaits) return Adopt(wait, Role::kNewLoop);
    last_caller_ = wait.caller;
    timed_waits_ += wait.timeout_us > 0 ? 1 : 0;
    allowed_us_ += wait.timeout_us;
    return Role::kHandler;
  }

  // Whether the thread has gone round one loop often enough to be sure of it.
  bool established() const { return turns_ >= kTurnsToEstablish; }

 private:
  static constexpr int kTurnsToEstablish = 3;
  static constexpr int kMostTimedWaits = 64;
  static constexpr int kMostWaits = 10'000;
  static constexpr std::int64_t kLongestShortWaitUs = 100'000;

  bool IsTrusted(const Wait& wait) const { return established() && wait.stack < loop_.stack; }

  bool MayBeAHandlers(const Wait& wait, std::int64_t threshold_us) const {
    if (wait.timeout_us == kForever) return false;
    if (wait.caller == loop_.caller) return wait.timeout_us == 0 && wait.stack < loop_.stack;
    const bool below_epoll = loop_.is_epoll && !wait.is_epoll;
    if (wait.timeout_us == 0) return loop_.timeout_us > 0 || below_epoll;
    if (IsTrusted(wait) && below_epoll && loop_.timeout_us > 0) return true;
    // Untrusted, it must be over before the scanner would call the turn stuck.
    return wait.timeout_us < loop_.timeout_us &&
           wait.timeout_us <= (IsTrusted(wait) ? kLongestShortWaitUs : 2 * threshold_us);
  }

  Role Adopt(const Wait& wait, Role role) {
    const bool same = wait.caller == loop_.caller;
    const std::int64_t longest_us = std::max(wait.timeout_us, same ? loop_.timeout_us : 0);
    turns_ = same ? std::min(turns_ + 1, kTurnsToEstablish) : 0;
    loop_ = wait;
    loop_.timeout_us = longest_us;
    waits_ = timed_waits_ = 0;
    allowed_us_ = 0;
    return role;
  }

  Wait loop_;  // With the longest timeout that it has had.
  int turns_ = 0;
  // The handlers' waits in this turn.
  const void* last_caller_ = nullptr;
  int waits_ = 0;
  int timed_waits_ = 0;
  std::int64_t allowed_us_ = 0;
};

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_LOOP_TRACKER_H_
