// Ticks: the cheapest clock that this host can be trusted with. Safe from any thread, at any time.

#ifndef DWELL_CLOCK_H_
#define DWELL_CLOCK_H_

#ifdef DWELL_DISABLE
#pragma GCC system_header  // The empty bodies leave their parameters unused.
#endif

#include <sys/time.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>

#include "dwell/internal/linkage.h"

namespace dwell {

// A reading of the TSC, of cntvct_el0 or of CLOCK_MONOTONIC, or the difference of two.
using Tick = std::uint64_t;

// Stands for "no stamp".
inline constexpr Tick kNoTick = 0;

namespace internal {

DWELL_EXPORT extern std::atomic<bool> use_cpu_ticks;
DWELL_API Tick ReadOtherClock() noexcept DWELL_IF_DISABLED(kNoTick);

DWELL_INLINE Tick ReadCpuTicks() noexcept {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  Tick ticks;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return kNoTick;
#endif
}

}  // namespace internal

// The current tick. Stamps taken on different threads can be compared.
DWELL_INLINE Tick Now() noexcept {
  if constexpr (internal::kCompiledIn) {
    if (DWELL_LIKELY(internal::use_cpu_ticks.load(std::memory_order_relaxed))) {
      return internal::ReadCpuTicks();
    }
  }
  return internal::ReadOtherClock();
}

// Convert a difference of ticks. They use the rate that Start measured; if Start has not run yet,
// the first call measures it, which takes about 5 ms.
DWELL_API double ToMicroseconds(Tick ticks) noexcept DWELL_IF_DISABLED(0);
DWELL_API Tick ToTicks(std::chrono::nanoseconds duration) noexcept DWELL_IF_DISABLED(0);

// The tick of a moment ago on the wall clock, such as a socket's SO_TIMESTAMPNS. A stamp of zero
// gives kNoTick, and one in the future gives now.
DWELL_API Tick TickFromRealtime(std::chrono::system_clock::time_point stamp) noexcept
    DWELL_IF_DISABLED(kNoTick);
DWELL_INLINE Tick TickFromRealtime(std::chrono::nanoseconds since_1970) noexcept {
  using Clock = std::chrono::system_clock;
  return TickFromRealtime(
      Clock::time_point(std::chrono::duration_cast<Clock::duration>(since_1970)));
}
DWELL_INLINE Tick TickFromRealtime(const timespec& stamp) noexcept {
  return TickFromRealtime(std::chrono::seconds(stamp.tv_sec) +
                          std::chrono::nanoseconds(stamp.tv_nsec));
}
DWELL_INLINE Tick TickFromRealtime(const timeval& stamp) noexcept {
  return TickFromRealtime(std::chrono::seconds(stamp.tv_sec) +
                          std::chrono::microseconds(stamp.tv_usec));
}

}  // namespace dwell

#endif  // DWELL_CLOCK_H_
