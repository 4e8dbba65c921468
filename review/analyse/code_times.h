// Where the recorded events spent their cost: by bucket site, and by sampled stack.
//
// Sampling starts only late in an event, so its samples stand for all of its time on a CPU, or
// waiting for one, within the place of that cause. The stacks that it slept in stand for the rest.
// That time is moved from the bucket's site to the stacks, and the total stays the cost.

#ifndef DWELL_REVIEW_ANALYSE_CODE_TIMES_H_
#define DWELL_REVIEW_ANALYSE_CODE_TIMES_H_

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "review/analyse/incidents.h"
#include "review/analyse/sums.h"
#include "review/analyse/thread_states.h"

namespace dwell::review {

// The module's path, its version, the address within it, and its name if that is not its file's.
// A version is a build id or a stamp. Compiled code has no path, and its process's id as a version.
using CodeAddress = std::tuple<std::string, std::string, std::uint64_t, std::string>;

inline CodeAddress Kept(const format::Address& address) {
  const std::string_view version = address.build_id.empty() ? address.stamp : address.build_id;
  return CodeAddress(address.module,
                     address.pid != 0 ? std::to_string(address.pid) : std::string(version),
                     address.offset, address.name);
}

class CodeTimes {
 public:
  // The event type, the bucket, its file, line and function, and its caller's address.
  // The bucket is empty for time in none. Last is whether the thread slept in the stacks.
  using Site = std::tuple<std::string, std::string, std::string, std::int64_t, std::string,
                          CodeAddress, bool>;
  using Stack = std::vector<CodeAddress>;  // Innermost first. Empty for the site's own time.
  using Times = Table<Site, Table<Stack, StateTimes>>;

  void Add(const format::SlowRecord& event);
  void Add(const format::ProfileRecord& event);
  void Merge(const CodeTimes& other);

  // An event that never ended counts for as long as it was seen to run, where it was last seen.
  void AddUnfinished(const std::vector<Incident>& unfinished);
  void AddUnfinished(const format::StuckRecord& stuck, double lasted_us);

  Times Total() const;

 private:
  // A slow event in profile mode has two records, and must count once.
  Times slow_;
  Times slow_in_profile_;
  Times rest_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_CODE_TIMES_H_
