// Time by what its thread was doing: on a CPU, waiting for one, or blocked.

#ifndef DWELL_REVIEW_ANALYSE_THREAD_STATES_H_
#define DWELL_REVIEW_ANALYSE_THREAD_STATES_H_

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "review/analyse/sums.h"

namespace dwell::review {

class StateTimes {
 public:
  enum State : std::uint8_t { kOnCpu, kRunnable, kBlocked, kUnknown };
  static constexpr std::array kStates = {kOnCpu, kRunnable, kBlocked, kUnknown};

  StateTimes() = default;
  StateTimes(State state, double us) { us_[state] += us; }

  StateTimes& operator+=(const StateTimes& other);

  double operator[](State state) const { return us_[state].value(); }
  double total_us() const;

  // In the same proportions. With no time of its own, all of `us` is in `otherwise`.
  StateTimes ScaledTo(double us, State otherwise = kUnknown) const;
  // No state goes below zero.
  StateTimes Without(const StateTimes& other) const;

 private:
  std::array<ExactSum, kStates.size()> us_;
};

// The kernel counts a thread's states for a whole event, and not for each bucket. The event's
// causes place the large parts; the rest of a bucket has the proportions of the rest of the event.
// An empty `bucket` is the time in none.
StateTimes StatesOfBucket(const format::ProfileRecord& event,
                          std::span<const format::RankedCause> causes, std::string_view bucket,
                          double bucket_us);

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_THREAD_STATES_H_
