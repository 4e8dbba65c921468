// How one thread hands the flows that it ended, and that were slow, to the reporter.
//
// One stall makes every message behind it slow. Those flows form a wave: each lost most of its time
// at the same place as the one before it, and began to wait there before that one had got through.
// The first few get a capture, and the rest are only counted.

#ifndef DWELL_TELEMETRY_SEGMENT_SLOW_FLOWS_H_
#define DWELL_TELEMETRY_SEGMENT_SLOW_FLOWS_H_

#include <atomic>
#include <cstdint>

#include "dwell/names.h"
#include "telemetry/segment/capture_ring.h"
#include "telemetry/segment/flow_path.h"

namespace dwell::internal {

struct FlowCapture {
  EndedFlow flow;
  Tick threshold_ticks;
  std::uint64_t run_number;
  std::uint64_t scan_round;
  std::uint32_t wave;  // Its number on this thread.
  std::int32_t tid;
};

struct SlowFlows {
  static constexpr std::uint32_t kCapturedPerWave = 5;
  static constexpr std::size_t kCounts = 64;

  struct Wave {
    std::uint32_t number;  // 0 for none.
    std::uint32_t size;
    std::uint32_t place;  // The flows' type, and the thread or the wait where they lost most.
    std::uint32_t seq;    // Of the event, if the first lost it within one.
    Tick begin;
    Tick ends_at;
    Tick closes_at;  // An overload that lasts gets a new wave now and then.
    Tick worst_captured_ticks;
  };

  // Of the flows that got no capture. It lies at its wave's number modulo kCounts.
  struct Count {
    std::atomic<std::uint32_t> wave;
    std::atomic<std::uint32_t> flows;  // The reporter takes it.
    std::atomic<Tick> max_total_ticks;
  };

  CaptureRing ring;
  Count counts[kCounts];
  std::atomic<std::uint32_t> suppressed[kMaxFlowTypes];  // In all waves. The reporter takes these.
  std::atomic<std::uint32_t> dropped[kMaxFlowTypes];

  // The thread's alone.
  std::uint64_t run_number;
  std::uint32_t last_wave;
  Wave waves[8];
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_SLOW_FLOWS_H_
