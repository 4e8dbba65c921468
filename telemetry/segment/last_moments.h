// What only a reader after a crash needs: whose segment it is, what its ticks mean, and the slow
// events that were on their way to the log.

#ifndef DWELL_TELEMETRY_SEGMENT_LAST_MOMENTS_H_
#define DWELL_TELEMETRY_SEGMENT_LAST_MOMENTS_H_

#include <atomic>
#include <cstdint>

#include "telemetry/segment/capture.h"
#include "telemetry/segment/offset.h"
#include "telemetry/segment/relaxed.h"

namespace dwell::internal {

// One moment on all three clocks.
struct ClockAnchor {
  Tick ticks;
  std::int64_t monotonic_ns;
  std::int64_t wall_offset_ns;
};

// Copies of the captures that the reporter has taken, until the log has their records.
struct UnwrittenCaptures {
  static constexpr std::size_t kCount = 64;

  std::atomic<std::uint64_t> tickets[kCount];  // 0 unless the box holds a whole capture.
  alignas(64) char captures[kCount][kMaxCaptureBytes];
};

struct RunDescription {
  // The one that is not being written is whole, whenever the process dies.
  void SetAnchor(const ClockAnchor& anchor) noexcept {
    const std::uint8_t spare = latest_anchor.load() == 0 ? 1 : 0;
    anchors[spare] = anchor;
    latest_anchor.store(spare);
  }
  const ClockAnchor& anchor() const noexcept { return anchors[latest_anchor.load() % 2]; }

  std::atomic<std::uint64_t> number;  // 0 until the rest is set, and again once Stop is done.
  std::uint64_t run;
  std::int32_t pid;
  char host[68];
  char program[64];
  char clock_source[16];
  double ticks_per_second;
  Tick began_at;
  Tick summarised_at;
  ClockAnchor anchors[2];
  std::atomic<std::uint8_t> latest_anchor;
  Offset<UnwrittenCaptures> unwritten;
};

// For a segment whose start lies in a file.
struct FileBacking {
  // As a bit of `bytes`: the file could not grow, and all that follows it is plain memory.
  static constexpr std::uint32_t kCannotGrow = 1;

  bool exists() const noexcept { return bytes.load(std::memory_order_relaxed) != 0; }
  std::uint32_t size() const noexcept { return bytes.load() & ~kCannotGrow; }
  bool has_overflowed() const noexcept { return (bytes.load() & kCannotGrow) != 0; }

  std::atomic<std::uint32_t> bytes;
  std::int32_t pid;
  std::int32_t fd;
  std::uint64_t device;
  std::uint64_t inode;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_LAST_MOMENTS_H_
