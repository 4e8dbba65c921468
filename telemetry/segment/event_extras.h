// The parts of an open event that few events use. Each means nothing unless its bit is set in
// Frame::extras, so an event without them pays for one test as it ends.

#ifndef DWELL_TELEMETRY_SEGMENT_EVENT_EXTRAS_H_
#define DWELL_TELEMETRY_SEGMENT_EVENT_EXTRAS_H_

#include <atomic>
#include <cstdint>

#include "dwell/internal/label.h"
#include "dwell/names.h"
#include "telemetry/segment/capture.h"
#include "telemetry/segment/keys.h"

namespace dwell::internal {

// The bits below these say which types of key the event has.
enum Extra : std::uint32_t {
  kKeyBits = (1U << kMaxKeyTypes) - 1,
  kIsStage = kKeyBits + 1,
  kHasMixedKeys = kIsStage << 1,  // As a batch may. Its flows then take none as it ends.
  kHasLabels = kIsStage << 2,
  kIsOffStack = kIsStage << 3,
  kWasSuspended = kIsStage << 4,
};

struct LabelUse {
  std::uint32_t bucket;  // kNoBucket for none.
  Tick ticks;            // It counts only while this is the bucket's longest use.
  CostLabel label;
};

// Where an Event that is not on its thread's stack was made. record/left_open.cc says why.
struct EventHome {
  std::uintptr_t stack_pointer;
  std::uintptr_t return_address;
  std::uintptr_t function;
  std::uint32_t line;
};

// A stretch that an event spent on one thread, from its begin or a Resume to a Suspend or its end.
struct EventRun {
  std::int32_t thread_index;
  std::int32_t tid;
  PastEvent event;
  Reading before;
  Reading after;
};

// What an event that was suspended brings from its earlier runs. Its frame holds only this run.
struct EarlierRuns {
  Tick began_at;
  Tick first_suspended_at;
  Tick suspended_at;  // The latest time.
  Tick suspended_ticks;
  std::uint64_t buckets;  // A bit for each that has suspended time.
  Bucket bucket;          // Of the latest suspension.
  Site site;
  Tick charged_ticks;
  bool is_waiting;     // The latest suspension was a Suspend.
  bool was_left_open;  // Nobody knows when it stopped running.
  EventRun longest;
};

struct EventExtras {
  static constexpr std::size_t kMaxLabels = 4;

  std::atomic<std::uint16_t>
      flow_key;  // The key that its flows take, or 0. Any thread may read it.
  StageName stage;
  KeyId keys[kMaxKeyTypes];
  EventHome home;
  LabelUse labels[kMaxLabels];
  EarlierRuns earlier;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_EVENT_EXTRAS_H_
