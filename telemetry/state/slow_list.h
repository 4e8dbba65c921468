// The newest and the costliest slow records of a run, for those who ask the daemon itself. Safe
// from any thread.

#ifndef DWELL_TELEMETRY_STATE_SLOW_LIST_H_
#define DWELL_TELEMETRY_STATE_SLOW_LIST_H_

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "telemetry/format/vocabulary.h"
#include "telemetry/os/mutex.h"
#include "telemetry/segment/capture.h"

namespace dwell::internal {

class SlowList {
 public:
  static constexpr std::size_t kLength = 10;

  struct Entry {
    PastEvent event;
    int thread_index;
    std::optional<Tick> delay_ticks;
    format::Verdict verdict;
    std::string why;
    std::string run;   // Of its process.
    Tick stall_ticks;  // Its cost, and any delay that the observer found.
  };

  struct Contents {
    std::vector<Entry> latest;  // Newest first.
    std::vector<Entry> worst;   // Costliest first.
    std::array<std::uint64_t, format::kVerdictNames.size()> verdicts{};
    double backlog_us = 0;
  };

  void Add(const Entry& entry) {
    const MutexLock lock(mutex_);
    ++contents_.verdicts[static_cast<std::size_t>(entry.verdict)];
    Insert(contents_.latest, entry, [](const Entry& each) { return each.event.end(); });
    Insert(contents_.worst, entry, [](const Entry& each) { return each.stall_ticks; });
  }

  void AddBacklog(double us) {
    const MutexLock lock(mutex_);
    contents_.backlog_us += us;
  }

  Contents Read() const {
    const MutexLock lock(mutex_);
    return contents_;
  }

 private:
  static void Insert(std::vector<Entry>& list, const Entry& entry, Tick (*rank)(const Entry&)) {
    const auto lower = [&](const Entry& other) { return rank(other) < rank(entry); };
    list.insert(std::find_if(list.begin(), list.end(), lower), entry);
    if (list.size() > kLength) list.pop_back();
  }

  mutable Mutex mutex_;
  Contents contents_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_STATE_SLOW_LIST_H_
