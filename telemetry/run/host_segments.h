// The segments of a host that embeds dwell. Threads may point into any of them for ever, so none is
// ever unmapped.

#ifndef DWELL_TELEMETRY_RUN_HOST_SEGMENTS_H_
#define DWELL_TELEMETRY_RUN_HOST_SEGMENTS_H_

#include <atomic>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "telemetry/observe/run_setup.h"
#include "telemetry/recovery/recorder_file.h"
#include "telemetry/segment/segment.h"

namespace dwell::internal {

// For one thread at a time.
class HostSegments {
 public:
  // Attaches a segment that suits the run: the last one again, if that does. What goes wrong with
  // the recorder's file is a notice in `setup`.
  absl::StatusOr<Segment> BeginRun(RunSetup& setup);
  // Removes the recorder's file. Unless `is_reusable`, some thread may still be reading the
  // segment.
  void EndRun(bool is_reusable);

  // For the child of a fork, which would otherwise share its parent's files. It gets zeros in their
  // place, as it does for a segment in memory. It takes no lock.
  void UnshareInChild() const noexcept;

 private:
  struct Entry {
    Segment segment;
    const Entry* earlier = nullptr;
  };

  Segment MakeInFile(RunSetup& setup, std::size_t bytes, std::size_t history_bytes);

  std::atomic<const Entry*> latest_{nullptr};
  std::size_t reusable_bytes_ = 0;  // Of the latest; 0 if it must not be used again.
  std::size_t history_bytes_ = 0;
  std::optional<RecorderFile> file_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RUN_HOST_SEGMENTS_H_
