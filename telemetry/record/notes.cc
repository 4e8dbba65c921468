#include "telemetry/record/notes.h"

#include "telemetry/os/keep_errno.h"
#include "telemetry/record/this_thread.h"

namespace dwell {

void internal::PostNote(Note::Kind kind, std::string_view text) noexcept {
  const Segment* segment = attachment.segment.load();
  if (segment == nullptr || segment->header().run_number.load() == 0) return;
  const KeepErrno keep_errno;
  SegmentHeader& header = segment->header();
  const Tick now = Now();
  if (!header.notes.Post(Note::Of(kind, text, now)))
    return CountLoss(kind == Note::Kind::kDumpRequest ? format::HealthCounter::kDumpsLost
                                                      : format::HealthCounter::kLinesDropped);
  header.doorbell.PostWork();
  header.doorbell.WakeIfParked(now);
}

void Mark(std::string_view text) noexcept { internal::PostNote(internal::Note::Kind::kMark, text); }

}  // namespace dwell
