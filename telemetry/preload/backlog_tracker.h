// Tells when a loop is not catching up, although each of its turns is short.
//
// A loop that never sleeps is not always behind. It may poll in vain, or serve all that is waiting
// in each turn, so that nothing waits longer than two turns. It is behind only while its wait
// returns at once and every turn leaves work over. That is so if the wait had no room for more
// events, or if one descriptor is read in every turn and never to its end.

#ifndef DWELL_TELEMETRY_PRELOAD_BACKLOG_TRACKER_H_
#define DWELL_TELEMETRY_PRELOAD_BACKLOG_TRACKER_H_

#include <cstddef>
#include <cstdint>

namespace dwell::preload {

class BacklogTracker {
 public:
  // `may_have_more` is false for a read that came short, or would have blocked.
  void NoteRead(int fd, bool got_any, bool may_have_more) {
    has_read_ |= got_any;
    if (!may_have_more && !follows_any_) return;
    follows_any_ = true;
    for (Undrained& each : all_along_) {
      if (each.fd == fd) each.is_left = may_have_more;
    }
    for (Undrained& each : left_) {
      if (each.fd != fd && (each.fd >= 0 || !may_have_more)) continue;
      each = {fd, may_have_more};
      break;
    }
  }

  // For the end of each turn. The arguments are about the wait that began it. Returns whether this
  // turn and the one before it left the same work over.
  bool EndTurn(bool came_at_once, bool was_full) {
    const bool stays_full = was_full && has_read_;
    bool goes_on = stays_full && full_all_along_;
    has_read_ = false;
    if (follows_any_) {
      for (const Undrained& each : all_along_) goes_on |= each.is_left;
    }
    goes_on &= came_at_once;
    full_all_along_ = stays_full && (full_all_along_ || !goes_on);
    if (!follows_any_) return goes_on;

    follows_any_ = false;
    for (std::size_t i = 0; i < kFollowed; ++i) {
      const Undrained& kept = goes_on ? all_along_[i] : left_[i];
      all_along_[i] = {kept.is_left ? kept.fd : -1};
      follows_any_ |= all_along_[i].fd >= 0;
      left_[i] = {};
    }
    return goes_on;
  }

 private:
  static constexpr std::size_t kFollowed = 4;

  struct Undrained {
    int fd = -1;
    bool is_left = false;  // In this turn.
  };

  Undrained left_[kFollowed];       // The first few that this turn has left.
  Undrained all_along_[kFollowed];  // Those that every turn of the run has left.
  bool follows_any_ = false;        // Whether either list has one.
  bool full_all_along_ = false;
  bool has_read_ = false;
};

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_BACKLOG_TRACKER_H_
