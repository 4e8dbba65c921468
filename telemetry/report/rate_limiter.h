// A rate limit that keeps the worst. Time is an argument.
//
// While there are tokens, items go straight out. After that they wait, and each new token goes to
// the costliest. An item that is crowded out or has waited too long is suppressed.

#ifndef DWELL_TELEMETRY_REPORT_RATE_LIMITER_H_
#define DWELL_TELEMETRY_REPORT_RATE_LIMITER_H_

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>

namespace dwell::internal {

class TokenBucket {
 public:
  TokenBucket(int burst, std::chrono::nanoseconds interval)
      : token_ns_(interval.count()), burst_ns_(burst * token_ns_) {}
  TokenBucket(int burst, int per_second)
      : TokenBucket(burst, std::chrono::nanoseconds(1'000'000'000 / per_second)) {}

  // When the next token is there; it may be in the past.
  std::int64_t next_token_ns() const { return full_at_ns_ - burst_ns_ + token_ns_; }

  bool Take(std::int64_t now_ns) {
    if (now_ns < next_token_ns()) return false;
    full_at_ns_ = std::max(full_at_ns_, now_ns) + token_ns_;
    return true;
  }

 private:
  std::int64_t token_ns_;
  std::int64_t burst_ns_;
  std::int64_t full_at_ns_ = 0;
};

template <typename Item>
class RateLimiter {
 public:
  static constexpr std::size_t kMaxWaiting = 32;
  static constexpr std::int64_t kLongestWaitNs = 700'000'000;

  using Handler = std::function<void(Item&&)>;

  RateLimiter(int burst, int per_second, Handler keep, Handler suppress)
      : tokens_(burst, per_second), keep_(std::move(keep)), suppress_(std::move(suppress)) {}

  // False if Offer would suppress an item of this cost at once.
  bool WouldAccept(std::uint64_t cost) const {
    return waiting_.size() < kMaxWaiting || cost > waiting_.rbegin()->first;
  }

  void Offer(Item&& item, std::uint64_t cost, std::int64_t now_ns) {
    if (waiting_.empty() && tokens_.Take(now_ns)) return keep_(std::move(item));
    if (!WouldAccept(cost)) return suppress_(std::move(item));
    if (waiting_.size() == kMaxWaiting) Remove(std::prev(waiting_.end()), suppress_);
    waiting_.emplace(cost, Waiting{std::move(item), now_ns + kLongestWaitNs});
  }

  // Returns when it should be called again, if anything still waits.
  std::optional<std::int64_t> Release(std::int64_t now_ns) {
    while (!waiting_.empty() && tokens_.Take(now_ns)) Remove(waiting_.begin(), keep_);
    if (waiting_.empty()) return std::nullopt;
    // The worst always gets the next token, however far off that is.
    for (auto it = std::next(waiting_.begin()); it != waiting_.end();) {
      if (const auto each = it++; now_ns >= each->second.until_ns) Remove(each, suppress_);
    }
    return tokens_.next_token_ns();
  }

  // Keeps the waiting items that match, without tokens: at the end of their run.
  template <typename Matches>
  void ReleaseIf(const Matches& matches) {
    for (auto it = waiting_.begin(); it != waiting_.end();) {
      if (const auto each = it++; matches(each->second.item)) Remove(each, keep_);
    }
  }

 private:
  struct Waiting {
    Item item;
    std::int64_t until_ns;
  };

  using Queue = std::multimap<std::uint64_t, Waiting, std::greater<>>;

  void Remove(typename Queue::iterator entry, const Handler& handler) {
    handler(std::move(waiting_.extract(entry).mapped().item));
  }

  TokenBucket tokens_;
  Handler keep_;
  Handler suppress_;
  Queue waiting_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_RATE_LIMITER_H_
