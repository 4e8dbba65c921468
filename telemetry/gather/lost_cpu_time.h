// The time that each CPU has lost to the hypervisor (steal) and to interrupts, from /proc/stat.
//
// A thread's own figures hide both. Without paravirtual accounting, steal counts as the CPU time of
// whoever was running. With interrupt accounting, an interrupt counts as no one's, like a pause.

#ifndef DWELL_TELEMETRY_GATHER_LOST_CPU_TIME_H_
#define DWELL_TELEMETRY_GATHER_LOST_CPU_TIME_H_

#include <deque>
#include <optional>
#include <vector>

#include "dwell/environment.h"
#include "telemetry/clock/tick_clock.h"
#include "telemetry/os/mutex.h"

namespace dwell::internal {

class LostCpuTime {
 public:
  struct Lost {
    double stolen_us = 0;
    double interrupt_us = 0;
  };

  LostCpuTime(Os& os, TickRate rate) : os_(os), rate_(rate) {}

  // For one thread. It does nothing if the last reading was too recent for what it cost.
  void Read();

  // For any thread. What the CPU is sure to have lost between these two; or, if it is unknown, the
  // most that any did. A pause of the observer itself, `paused_us` long, helps to place steal time.
  Lost Within(std::optional<int> cpu, Tick from, Tick to, double paused_us) const;

 private:
  static constexpr std::size_t kMostWindows = 256;

  struct Window {
    Tick from;
    Tick to;
    std::size_t cpu;
    Lost lost;
  };

  Os& os_;
  const TickRate rate_;
  std::vector<Lost> totals_;  // By CPU.
  Tick read_at_ = kNoTick;
  Tick may_read_at_ = kNoTick;

  mutable Mutex mutex_;
  std::deque<Window> windows_ DWELL_GUARDED_BY(mutex_);
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_LOST_CPU_TIME_H_
