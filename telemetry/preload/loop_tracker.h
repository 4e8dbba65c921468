// Tells the wait of a thread's event loop from a wait that one of its handlers makes.
//
// Nothing marks which is which, so it goes by where a wait is called from, what it waits on, and
// how long it may last. In doubt a wait is the loop's: a turn that is cut in two is better than
// idle time as a cost.

#ifndef DWELL_TELEMETRY_PRELOAD_LOOP_TRACKER_H_
#define DWELL_TELEMETRY_PRELOAD_LOOP_TRACKER_H_

#include <algorithm>
#include <cstdint>

#include "telemetry/preload/wait.h"

namespace dwell::preload {

class LoopTracker {
 public:
  enum class Role : std::uint8_t {
    kLoop,     // It ends the turn.
    kHandler,  // It is part of the turn.
    kNewLoop,  // What was taken for a handler's was the loop's, so the turn may hold idle time.
  };

  // `is_missed` says that the loop has work ready, which this thread is keeping waiting.
  Role Classify(const Wait& wait, bool in_turn, bool is_missed, std::int64_t threshold_us) {
    if (!in_turn || !(IsNested(wait) || MayBeAHandlers(wait, threshold_us)))
      return Adopt(wait, Role::kLoop);

    // A handler stops waiting after a while, and a loop never does.
    if (IsTrusted(wait) ? timed_waits_ >= kMostTimedWaits && !(is_missed && loop_.is_epoll())
                        : wait.caller == last_caller_ && wait.timeout_us > 0 &&
                              allowed_us_ >= threshold_us / 2) {
      return Adopt(wait, Role::kNewLoop);
    }
    if (++waits_ > kMostWaits) return Adopt(wait, Role::kNewLoop);
    last_caller_ = wait.caller;
    timed_waits_ += wait.timeout_us > 0 ? 1 : 0;
    allowed_us_ += std::min(wait.timeout_us, threshold_us);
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

  // A wait on other descriptors, below a loop that is sure. However long it may last, it is safe to
  // take for a handler's, since it is then judged as parking. An epoll below a poll is more likely
  // the real loop, after start-up.
  bool IsNested(const Wait& wait) const {
    if (!IsTrusted(wait) || wait.timeout_us == 0 || wait.is_sleep()) return false;
    if (wait.is_epoll()) return loop_.is_epoll() && wait.epoll_fd != loop_.epoll_fd;
    return wait.caller != loop_.caller;
  }

  bool MayBeAHandlers(const Wait& wait, std::int64_t threshold_us) const {
    if (wait.timeout_us == kForever) return false;
    if (wait.caller == loop_.caller) return wait.timeout_us == 0 && wait.stack < loop_.stack;
    const bool below_epoll = loop_.is_epoll() && !wait.is_epoll();
    if (wait.timeout_us == 0) return loop_.timeout_us > 0 || below_epoll;
    if (wait.is_epoll() && wait.epoll_fd == loop_.epoll_fd) return false;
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

  Wait loop_;  // With the longest timeout that it has had. Its lists are no longer valid.
  int turns_ = 0;

  // The handlers' waits since the loop's last.
  const void* last_caller_ = nullptr;
  int waits_ = 0;
  int timed_waits_ = 0;
  std::int64_t allowed_us_ = 0;
};

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_LOOP_TRACKER_H_
