// The latest slow events, with or without a record, so that a slow flow can name those that it met.

#ifndef DWELL_TELEMETRY_REPORT_RECENT_STALLS_H_
#define DWELL_TELEMETRY_REPORT_RECENT_STALLS_H_

#include <deque>

#include "telemetry/segment/capture.h"

namespace dwell::internal {

class RecentStalls {
 public:
  struct Stall {
    int thread_index;
    PastEvent event;
    PastEvent run;  // The part of it that kept its thread busy.
    StageName stage;
    Tick lasted_ticks;  // With any delay that the observer found.
    bool is_only_late;
    Lateness lateness;
  };

  void Add(const CaptureHead& head, Tick found_delay_ticks) {
    if (stalls_.size() == kKept) stalls_.pop_front();
    PastEvent run = head.event;
    if (head.suspensions.run_begin != kNoTick) {
      run.begin = head.suspensions.run_begin;
      run.cost_ticks = head.suspensions.run_ticks;
    }
    stalls_.push_back({head.thread_index, head.event, run, head.stage,
                       head.event.cost_ticks + found_delay_ticks, head.lateness.first_seq != 0,
                       head.lateness});
  }

  // The event of a stage; or null if it was not slow.
  const Stall* Of(StageName stage) const {
    const auto found = std::ranges::find(stalls_, stage, &Stall::stage);
    return found != stalls_.end() ? &*found : nullptr;
  }

  // The one that kept the thread busy for longest between these two, if that was a quarter of it.
  const Stall* During(int thread_index, Tick from, Tick to) const {
    const Stall* longest = nullptr;
    Tick longest_ticks = (to - from) / 4;
    for (const Stall& stall : stalls_) {
      if (stall.thread_index != thread_index || stall.is_only_late || stall.run.end() > to ||
          stall.run.end() <= from)
        continue;
      const Tick ticks = stall.run.end() - std::max(stall.run.begin, from);
      // Of an event and one around it, the inner one ended first and has the blame.
      if (ticks <= longest_ticks || (longest != nullptr && stall.run.begin <= longest->run.begin &&
                                     ticks < 2 * longest_ticks))
        continue;
      longest = &stall;
      longest_ticks = ticks;
    }
    return longest;
  }

 private:
  static constexpr std::size_t kKept = 256;

  std::deque<Stall> stalls_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_RECENT_STALLS_H_
