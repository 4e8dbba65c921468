// Turns slow flows into records, accounts for those that get none, and writes the summaries of
// flows and keys.
//
// A flow waits until the slow events among its stages have been taken in, so that it can name them.
// It then passes a rate limit of its own.

#ifndef DWELL_TELEMETRY_REPORT_FLOW_REPORTER_H_
#define DWELL_TELEMETRY_REPORT_FLOW_REPORTER_H_

#include <deque>
#include <map>
#include <memory>

#include "telemetry/report/flow_records.h"
#include "telemetry/report/rate_limiter.h"

namespace dwell::internal {

class FlowReporter {
 public:
  FlowReporter(ReportContext& context, const RecentStalls& stalls);

  // It comes after the round of the slow events. Returns when it should be called again at the
  // latest, if it should.
  std::optional<std::int64_t> Round(const Progress& progress, std::int64_t now_ns);
  // Lets what waits for the rate limit through.
  void ReleaseWaiting();

  bool has_losses() const;
  void WriteLosses();

  void WriteSummaries(Tick from, Tick to, bool last);

 private:
  // Any thread may add to these.
  struct Losses {
    std::atomic<std::uint64_t> suppressed[kMaxFlowTypes] = {};
    std::atomic<std::uint64_t> dropped[kMaxFlowTypes] = {};
  };

  // Goes with a flow on its way to the log. Unless it is marked done, the flow was dropped.
  struct Receipt {
    Receipt(std::shared_ptr<Losses> all, std::size_t flow_type)
        : losses(std::move(all)), type(flow_type) {}
    Receipt(const Receipt&) = delete;
    ~Receipt() { losses->dropped[type] += is_done ? 0 : 1; }

    std::shared_ptr<Losses> losses;
    std::size_t type;
    bool is_done = false;
  };

  using WaveKey =
      std::pair<std::size_t, std::uint32_t>;  // A thread's index, and its wave's number.

  struct Pending {
    FlowCapture capture;
    std::shared_ptr<Receipt> receipt;
    WaveKey wave;
    std::int64_t deadline_ns;
    std::uint64_t number = 0;
    format::FlowIncident incident = {};
  };

  struct Wave {
    std::size_t type = 0;
    format::FlowLossRecord::Victims victims;  // Since the last loss line.
    std::uint64_t first_number = 0;
  };

  void Take(std::size_t thread_index, SlowFlows& slow, std::int64_t now_ns);
  void Admit(Pending pending, std::int64_t now_ns);
  void CountVictims(WaveKey key, std::uint64_t count, Tick max_total_ticks);
  void Write(const Pending& pending);

  ReportContext& context_;
  const RecentStalls& stalls_;
  const std::shared_ptr<Losses> losses_ = std::make_shared<Losses>();
  RateLimiter<Pending> limiter_;
  std::deque<Pending> pending_;
  std::map<WaveKey, Wave> waves_;  // The latest.
  std::uint64_t last_number_ = 0;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_FLOW_REPORTER_H_
