// Keeps a copy of each slow event's capture in the recorder's file while its record is on the way
// to the log, so that a crash meanwhile does not lose it.

#ifndef DWELL_TELEMETRY_RECOVERY_UNWRITTEN_CAPTURES_H_
#define DWELL_TELEMETRY_RECOVERY_UNWRITTEN_CAPTURES_H_

#include <array>
#include <cstring>
#include <memory>

#include "telemetry/diagnose/capture.h"
#include "telemetry/segment/segment.h"

namespace dwell::internal {

// For one thread. What Keep returns may be dropped on any.
class UnwrittenKeeper {
 public:
  explicit UnwrittenKeeper(Segment segment)
      : boxes_(segment.is_in_file() ? segment.Find(segment.header().description.unwritten)
                                    : nullptr) {}

  // The copy stays for as long as the result does, unless a costlier one needs its place.
  std::shared_ptr<void> Keep(const Capture& capture) {
    if (boxes_ == nullptr) return nullptr;
    for (std::size_t box = 0; box < costs_.size(); ++box) {
      if (boxes_->tickets[box].load() == 0) costs_[box] = 0;
    }
    const auto box = static_cast<std::size_t>(std::ranges::min_element(costs_) - costs_.begin());
    const CaptureHead& head = capture.head();
    if (costs_[box] > head.event.cost_ticks) return nullptr;
    costs_[box] = head.event.cost_ticks + 1;

    std::atomic<std::uint64_t>& ticket = boxes_->tickets[box];
    ticket.store(0);
    std::memcpy(boxes_->captures[box], &head, head.size());
    ticket.store(++last_ticket_);
    return {&ticket, [own = last_ticket_](std::atomic<std::uint64_t>* shared) mutable {
              shared->compare_exchange_strong(own, 0);
            }};
  }

 private:
  UnwrittenCaptures* const boxes_;
  std::array<Tick, UnwrittenCaptures::kCount> costs_{};
  std::uint64_t last_ticket_ = 0;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECOVERY_UNWRITTEN_CAPTURES_H_
