// The flows of the messages that are crossing one channel. Only bytes cross it, so the flows go
// round this way, in the same order. Safe from any thread.

#ifndef DWELL_SCHEDULER_SIM_CHANNELS_FLOWS_IN_FLIGHT_H_
#define DWELL_SCHEDULER_SIM_CHANNELS_FLOWS_IN_FLIGHT_H_

#include <deque>
#include <mutex>

#include "dwell/flow.h"

namespace dwell::sim {

class FlowsInFlight {
 public:
  // Calls send(), and takes the flow if that returns true. The lock keeps the receiver from asking
  // for it too early.
  template <typename Send>
  bool SendWith(Flow& flow, const Send& send) {
    const std::lock_guard lock(mutex_);
    if (!send()) return false;
    flows_.push_back(std::move(flow));
    return true;
  }

  // Empty if the link has made a message up.
  Flow Take() {
    const std::lock_guard lock(mutex_);
    if (flows_.empty()) return {};
    Flow flow = std::move(flows_.front());
    flows_.pop_front();
    return flow;
  }

 private:
  std::mutex mutex_;
  std::deque<Flow> flows_;
};

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_CHANNELS_FLOWS_IN_FLIGHT_H_
