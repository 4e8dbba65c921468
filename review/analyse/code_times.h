// Where the recorded events spent their cost: by bucket site, and by sampled stack.
//
// Sampling starts only once an event overruns, so its samples stand for all of its time on a CPU,
// or waiting for one, within its worst bucket. That time is moved from the bucket's site to the
// stacks, and the total stays the cost.

#ifndef DWELL_REVIEW_ANALYSE_CODE_TIMES_H_
#define DWELL_REVIEW_ANALYSE_CODE_TIMES_H_

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "review/analyse/incidents.h"
#include "review/analyse/sums.h"

namespace dwell::review {

// The module's path, its build id, and the address within it.
using CodeAddress = std::tuple<std::string, std::string, std::uint64_t>;

inline CodeAddress Kept(const format::Address& address) {
  return CodeAddress(address.module, address.build_id, address.offset);
}

class CodeTimes {
 public:
  // The event type, the bucket, its file, line and function, and the three parts of its caller's
  // address. The bucket is empty for time in none.
  using Site = std::tuple<std::string, std::string, std::string, std::int64_t, std::string,
                          std::string, std::string, std::uint64_t>;
  using Stack = std::vector<CodeAddress>;  // Innermost first. Empty for the site's own time.
  using Times = Table<Site, Table<Stack, ExactSum>>;

  void Add(const format::SlowRecord& event);
  void Add(const format::ProfileRecord& event);
  void Merge(const CodeTimes& other);

  // An event that never ended counts for as long as it was seen to run, where it was last seen.
  void AddUnfinished(const std::vector<Incident>& unfinished);

  Times Total() const;

 private:
  // A slow event in profile mode has two records, and must count once.
  Times slow_;
  Times slow_in_profile_;
  Times rest_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_CODE_TIMES_H_
