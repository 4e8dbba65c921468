// The longest stretches in which a loop did not catch up.

#ifndef DWELL_REVIEW_ANALYSE_BACKLOGS_H_
#define DWELL_REVIEW_ANALYSE_BACKLOGS_H_

#include <algorithm>
#include <map>
#include <vector>

#include "review/analyse/incidents.h"

namespace dwell::review {

class Backlogs {
 public:
  void Add(const Logged<format::BacklogRecord>& backlog) {
    ended_ += (backlog.ended ? 1 : 0) + backlog.suppressed;
    Offer(KeptEvent::From(backlog));
  }

  void Merge(const Backlogs& other) {
    ended_ += other.ended_;
    for (const auto& [rank, backlog] : other.longest_) Offer(backlog);
  }

  // `cost_us` is the length. One that was told of as it went on comes once.
  std::vector<KeptEvent> LongestFirst() const {
    std::vector<KeptEvent> backlogs;
    for (const auto& [rank, backlog] : longest_) {
      if (std::ranges::count(backlogs, backlog.id, &KeptEvent::id) == 0)
        backlogs.push_back(backlog);
    }
    return backlogs;
  }

  std::uint64_t count() const { return std::max<std::uint64_t>(ended_, LongestFirst().size()); }

 private:
  static constexpr std::size_t kKept = 100;

  void Offer(const KeptEvent& backlog) {
    longest_.try_emplace({-backlog.cost_us, backlog.id, backlog.why}, backlog);
    if (longest_.size() > kKept) longest_.erase(std::prev(longest_.end()));
  }

  std::uint64_t ended_ = 0;
  std::map<std::tuple<double, EventId, std::string>, KeptEvent> longest_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_BACKLOGS_H_
