// Writes the loss and victims lines, which account for the slow events that got no record.

#ifndef DWELL_TELEMETRY_REPORT_LOSS_REPORTER_H_
#define DWELL_TELEMETRY_REPORT_LOSS_REPORTER_H_

#include <map>

#include "telemetry/report/report_context.h"
#include "telemetry/report/wave_causes.h"

namespace dwell::internal {

class LossReporter {
 public:
  LossReporter(ReportContext& context, const RunqueueWaves& runqueue_waves)
      : context_(context), runqueue_waves_(runqueue_waves) {}

  // Takes over what the threads have counted by themselves.
  void Collect();
  // A count whose line cannot be written stays for the next try.
  void Write();
  bool has_news() const { return !victims_.empty() || !context_.losses.empty(); }

 private:
  // Past this, the smallest wave goes unnamed. Its events are still in a loss line.
  static constexpr std::size_t kMaxWaves = 32;

  // The late events of one wave that got no record.
  struct Victims {
    std::shared_ptr<WatchedProcess> process;
    std::uint64_t count = 0;
    std::uint64_t culprit_seq = 0;
    format::DelayCause cause{};
    std::uint8_t resource = 0;
    Tick max_delay_ticks = 0;
    Tick wave_ticks = 0;
  };

  void Collect(const std::shared_ptr<WatchedProcess>& process, SeriesId id, LossCounts& counts);
  void Collect(const std::shared_ptr<WatchedProcess>& process, int thread_index, WaveCount& wave);
  void WriteVictims(EventKey first, const Victims& victims);
  void WriteLoss(const LossCounter::Entry& entry);

  ReportContext& context_;
  const RunqueueWaves& runqueue_waves_;
  std::map<EventKey, Victims> victims_;  // By the wave's first event.
  std::uint64_t said_ = 0;               // How many lost slow events a readable line has told of.
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_LOSS_REPORTER_H_
