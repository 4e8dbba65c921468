#ifndef DWELL_TELEMETRY_REPORT_WAVE_CAUSES_H_
#define DWELL_TELEMETRY_REPORT_WAVE_CAUSES_H_

#include <algorithm>
#include <deque>

#include "telemetry/gather/evidence.h"

namespace dwell::internal {

// The latest waves of late events whose thread was waiting for a CPU. Only the observer can tell
// that, and only from a wave's first event, so it is kept here for the others.
class RunqueueWaves {
 public:
  void Add(EventKey first, double runqueue_us) {
    if (waves_.size() == kKept) waves_.pop_front();
    waves_.emplace_back(first, runqueue_us);
  }

  // 0 for any other wave.
  double RunqueueUs(EventKey first) const {
    const auto found = std::find_if(waves_.begin(), waves_.end(),
                                    [first](const auto& wave) { return wave.first == first; });
    return found != waves_.end() ? found->second : 0;
  }

 private:
  static constexpr std::size_t kKept = 256;

  std::deque<std::pair<EventKey, double>> waves_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_WAVE_CAUSES_H_
