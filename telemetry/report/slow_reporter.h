// Turns slow events into records.
//
// A capture is taken from its ring as soon as the scanner has read its thread once more. It then
// passes the rate limit, waits for its evidence, and is diagnosed and queued for the log.

#ifndef DWELL_TELEMETRY_REPORT_SLOW_REPORTER_H_
#define DWELL_TELEMETRY_REPORT_SLOW_REPORTER_H_

#include <deque>
#include <optional>

#include "telemetry/recovery/unwritten_captures.h"
#include "telemetry/report/event_records.h"
#include "telemetry/report/rate_limiter.h"
#include "telemetry/report/recent_stalls.h"
#include "telemetry/report/report_context.h"
#include "telemetry/report/wave_causes.h"

namespace dwell::internal {

class SlowReporter {
 public:
  explicit SlowReporter(ReportContext& context);

  // Returns when it should be called again at the latest, if it should.
  std::optional<std::int64_t> Round(const Progress& progress, std::int64_t now_ns);
  // Lets what waits for the rate limit through, for a process that has ended or for all.
  void ReleaseWaiting(const WatchedProcess* process);

  const RunqueueWaves& runqueue_waves() const { return runqueue_waves_; }

  const RecentStalls& stalls() const { return stalls_; }

 private:
  struct Pending {
    SlowEventReceipt receipt;
    Capture capture;
    Measurement measurement;
    std::optional<Hold> hold;
    std::int64_t deadline_ns;
    std::shared_ptr<void> unwritten;
  };

  enum class Intake : std::uint8_t { kLoaded, kInvalid, kTooNew };

  Intake Load(std::span<const char> bytes, const Progress& progress) noexcept;
  void TakeCaptures(const Progress& progress, std::int64_t now_ns);
  void TakeHeld(std::int64_t now_ns);
  // Both are for the capture in `loaded_`.
  std::optional<Hold> FindHold(const ThreadHistory& history) const;
  void Admit(std::optional<Hold> hold, std::int64_t now_ns);
  format::DelayCause CauseOfWave(const SlowEvent& slow);
  void WriteSlow(Pending& pending, Arrived arrived);

  void TellOfMissingDescriptors(const Measurement& measurement);

  ReportContext& context_;
  const EventRecords records_;
  UnwrittenKeeper unwritten_{context_.state.segment};
  Capture loaded_;
  bool left_any_ = false;  // In the segment, for being too new.
  RateLimiter<Pending> limiter_;
  std::deque<Pending> pending_;
  HeldEvents::Batch held_batch_;
  RunqueueWaves runqueue_waves_;
  RecentStalls stalls_;
  bool told_of_descriptors_ = false;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_SLOW_REPORTER_H_
