// A process's place in the service that `dwell run` watches.
//
// It attaches to the segment as the shim loads. It takes a place in the table of processes only at
// its first wait, so that a shell or a short helper costs the log nothing.

#ifndef DWELL_TELEMETRY_PRELOAD_PROCESS_H_
#define DWELL_TELEMETRY_PRELOAD_PROCESS_H_

#include <time.h>

#include <atomic>
#include <cstdint>

#include "dwell/clock.h"
#include "telemetry/segment/segment.h"

namespace dwell::preload {

// The kernel zeroes this in the child of any kind of fork.
struct Identity {
  std::atomic<int> pid;              // 0 while the process is not to be measured.
  std::atomic<std::uint32_t> place;  // Its index in the table, plus 1; or 0.
};

// Set as the shim loads, and then never again.
struct Attachment {
  internal::Segment segment;  // Empty if there is no observer.
  internal::ShimSettings settings;
  Identity* identity;
};
extern Attachment attachment;

DWELL_INLINE int MeasuredPid() noexcept {
  return attachment.identity->pid.load(std::memory_order_relaxed);
}

DWELL_INLINE Tick ReadClock() noexcept {
  if (DWELL_LIKELY(attachment.settings.on_cpu_ticks)) return internal::ReadCpuTicks();
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * Tick{1'000'000'000} + time.tv_nsec;
}

// With no system call.
int ThisThreadId() noexcept;

// Null unless the process has its place.
internal::ProcessSlot* OwnProcessSlot() noexcept;

// Takes a place if need be, and returns its index; or -1 if the process is not to be measured.
int JoinService() noexcept;

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_PROCESS_H_
