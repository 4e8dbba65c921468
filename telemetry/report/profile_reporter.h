// Turns the captures of profile mode into records, in batches.

#ifndef DWELL_TELEMETRY_REPORT_PROFILE_REPORTER_H_
#define DWELL_TELEMETRY_REPORT_PROFILE_REPORTER_H_

#include <memory>
#include <string>
#include <vector>

#include "telemetry/report/event_records.h"
#include "telemetry/report/report_context.h"

namespace dwell::internal {

class ProfileReporter {
 public:
  explicit ProfileReporter(ReportContext& context);

  // Returns whether captures are left. While the log is behind they stay in their rings, and the
  // threads count what finds no room there. With `all`, none is left.
  bool Round(bool all);
  // Counts what is left as dropped.
  void DropRest() noexcept;

 private:
  // The events of one batch. Those that were not written are counted as it is destroyed.
  struct Receipt {
    explicit Receipt(LossCounter& counter) : losses(counter) {}
    Receipt(const Receipt&) = delete;
    ~Receipt();

    LossCounter& losses;
    std::shared_ptr<WatchedProcess> process;
    std::vector<SeriesId> events;
    std::size_t written = 0;
  };

  // Loads each capture of the slot and calls take(), for as long as goes_on().
  template <typename GoesOn, typename Take>
  bool Drain(ThreadSlot& slot, const GoesOn& goes_on, const Take& take);
  void Add();
  void Flush();

  ReportContext& context_;
  const EventRecords records_;
  const std::size_t batch_bytes_;
  Capture loaded_;
  const ThreadHistory no_history_;
  std::size_t first_ring_ = 0;
  std::string lines_;
  std::shared_ptr<Receipt> receipt_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_PROFILE_REPORTER_H_
