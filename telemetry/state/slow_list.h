// The newest and the costliest slow records of a run, for those who ask the daemon itself. Safe
// from any thread.

#ifndef DWELL_TELEMETRY_STATE_SLOW_LIST_H_
#define DWELL_TELEMETRY_STATE_SLOW_LIST_H_

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "telemetry/format/flow_records.h"
#include "telemetry/format/text.h"
#include "telemetry/format/trace_ids.h"
#include "telemetry/os/mutex.h"
#include "telemetry/segment/capture.h"

namespace dwell::internal {

// The upper bounds of the buckets of Prometheus's histograms.
inline constexpr double kBoundsUs[] = {1,     2.5, 5,     1e1,   2.5e1, 5e1,   1e2, 2.5e2,
                                       5e2,   1e3, 2.5e3, 5e3,   1e4,   2.5e4, 5e4, 1e5,
                                       2.5e5, 5e5, 1e6,   2.5e6, 5e6,   1e7};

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

  struct Flow {
    std::string flow;
    std::uint64_t number;
    format::UtcTime time;
    double total_us;
    std::string why;
  };

  // The latest record that fell into one bucket of a histogram.
  struct Exemplar {
    enum Of : std::uint8_t { kCost, kDelay, kFlow };
    // The resource, the type of event or flow, and an index into kBoundsUs.
    using Key = std::tuple<Of, std::int64_t, std::string, std::size_t>;

    std::string id;
    std::string trace_id;
    double us;
    format::UtcTime time;
  };

  struct Contents {
    std::vector<Entry> latest;  // Newest first.
    std::vector<Entry> worst;   // Costliest first.
    std::vector<Flow> latest_flows;
    std::map<Exemplar::Key, Exemplar> exemplars;
    std::array<std::uint64_t, format::kVerdictNames.size()> verdicts{};
    double backlog_us = 0;
    // By thread index: the number and the sentence of its latest stuck record.
    std::map<std::int64_t, std::pair<std::uint64_t, std::string>> stuck;
  };

  void Add(const Entry& entry, const format::SlowRecord& record) {
    const std::string id = format::EventIdText(record.run, record.thread_index, record.seq);
    const bool is_late = record.verdict == format::Verdict::kQueued;
    const MutexLock lock(mutex_);
    ++contents_.verdicts[static_cast<std::size_t>(entry.verdict)];
    Insert(contents_.latest, entry, [](const Entry& each) { return each.event.end(); });
    Insert(contents_.worst, entry, [](const Entry& each) { return each.stall_ticks; });
    AddExemplar(is_late ? Exemplar::kDelay : Exemplar::kCost, record.resource, record.event,
                {id, format::TraceIdOf(id), is_late ? record.delay_us.value_or(0) : record.cost_us,
                 record.time});
  }

  void Add(const format::SlowFlowRecord& record) {
    const std::string id = format::FlowIdText(record.run, record.number);
    const MutexLock lock(mutex_);
    std::vector<Flow>& flows = contents_.latest_flows;
    flows.insert(flows.begin(), {std::string(record.flow), record.number, record.time,
                                 record.total_us, std::string(record.why)});
    if (flows.size() > kLength) flows.pop_back();
    AddExemplar(Exemplar::kFlow, 0, record.flow,
                {id, record.trace_id.empty() ? format::TraceIdOf(id) : std::string(record.trace_id),
                 record.total_us, record.time});
  }

  void Add(const format::StuckRecord& record) {
    const MutexLock lock(mutex_);
    contents_.stuck[record.thread_index] = {record.seq, std::string(record.why)};
  }

  void EndStuck(std::int64_t thread_index) {
    const MutexLock lock(mutex_);
    contents_.stuck.erase(thread_index);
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
  static constexpr std::size_t kMostExemplars = 512;

  static void Insert(std::vector<Entry>& list, const Entry& entry, Tick (*rank)(const Entry&)) {
    const auto lower = [&](const Entry& other) { return rank(other) < rank(entry); };
    list.insert(std::find_if(list.begin(), list.end(), lower), entry);
    if (list.size() > kLength) list.pop_back();
  }

  void AddExemplar(Exemplar::Of of, std::int64_t resource, std::string_view type, Exemplar exemplar)
      DWELL_REQUIRES(mutex_) {
    const std::size_t bucket = std::ranges::lower_bound(kBoundsUs, exemplar.us) - kBoundsUs;
    auto& all = contents_.exemplars;
    all[{of, resource, std::string(type), bucket}] = std::move(exemplar);
    if (all.size() > kMostExemplars)
      all.erase(
          std::ranges::min_element(all, {}, [](const auto& each) { return each.second.time.us; }));
  }

  mutable Mutex mutex_;
  Contents contents_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_STATE_SLOW_LIST_H_
