// What a thread copies out of an event that needs a record.
//
// A capture is a CaptureHead and then its sections, each as long as the head says. It holds no
// pointer, so it can be read after the thread has gone or its code has been unloaded. Any bytes are
// a valid value of these types, since a reader in another process can trust none of them.

#ifndef DWELL_TELEMETRY_SEGMENT_CAPTURE_H_
#define DWELL_TELEMETRY_SEGMENT_CAPTURE_H_

#include <cstddef>
#include <cstdint>

#include "dwell/event.h"
#include "telemetry/segment/request_buffers.h"
#include "telemetry/segment/series.h"
#include "telemetry/segment/usage.h"

namespace dwell::internal {

inline constexpr std::size_t kRecentEvents = 8;
inline constexpr std::size_t kMaxPmuEvents = 32;

// The site of a call from code whose source is unknown. Its `function` is the return address.
inline constexpr std::uint32_t kLineOfAnAddress = UINT32_MAX;
inline Site SiteOfCaller(const void* return_address) noexcept {
  return {nullptr, static_cast<const char*>(return_address), kLineOfAnAddress};
}

// A place in the section of text.
struct TextRef {
  std::uint16_t offset;
  std::uint16_t size;
};

struct BucketUse {
  Bucket bucket;
  std::uint32_t line;
  TextRef file;
  TextRef function;
  TextRef label;  // Of its longest use.
  std::uint64_t count;
  Tick total_ticks;
  Tick max_ticks;
  std::uint64_t caller;  // In place of a source line; else 0.
};

struct CountUse {
  Counter counter;
  std::int64_t amount;
};

struct TagUse {
  TextRef key;
  TextRef value;
};

// An event that has ended. A `seq` of 0 means none.
struct PastEvent {
  Tick end() const noexcept { return begin + cost_ticks; }

  std::uint64_t seq;
  Tick begin;
  Tick cost_ticks;
  SeriesId id;
};

// A stretch of time between two events of a thread. All zeros for none.
struct Gap {
  Tick from;
  Tick to;
};

// The members of pmu::Value, which the shim cannot include.
struct PmuCount {
  std::uint64_t count;
  float running_share;
  std::uint8_t missing;
};

// Whether an event's delay, rather than its own work, is what made it slow.
constexpr bool IsOnlyLate(Tick delay_ticks, Tick cost_ticks, Tick threshold_ticks) {
  return cost_ticks <= threshold_ticks && delay_ticks > cost_ticks;
}

// Why an event that was only late had to wait, as far as its thread can tell.
struct Lateness {
  std::uint64_t first_seq;  // The first late event of the same wave; 0 if this one was not late.
  Tick wave_ticks;          // The culprit's cost, or else the first one's delay.
  PastEvent culprit;        // For DelayCause::kBehindEvent.
  std::uint8_t cause;       // A format::DelayCause.
};

// How many descriptors the wait before a turn gave. All zeros if the event is no such turn.
struct Readiness {
  std::uint32_t descriptors;
  std::uint32_t usual_16ths;
};

// How the flows of an event know it: as in FlowStage, and as of when the first joined.
struct StageName {
  bool operator==(const StageName&) const = default;

  std::uint32_t seq;
  std::uint16_t thread;  // 0 for none.
};

// For an event that was suspended, whose capture has the thread and the number of its longest run.
struct Suspensions {
  Tick run_begin;  // kNoTick if it never was.
  Tick run_ticks;
  Tick suspended_ticks;
  std::uint64_t buckets;  // A bit for each that has suspended time.
};

struct CaptureHead {
  enum Section : std::uint8_t {
    kBuckets,   // BucketUse, in the order of first use.
    kCounts,    // CountUse.
    kTags,      // TagUse.
    kRecent,    // PastEvent, in no order.
    kPmu,       // PmuCount, from `before` to `after`, if the thread reads its own counters.
    kUsualPmu,  // PmuCount, over `usual`.
    kRequest,   // The used bytes of a RequestBytes.
    kText,
    kSectionCount,
  };
  static constexpr std::size_t kItemBytes[kSectionCount] = {sizeof(BucketUse),
                                                            sizeof(CountUse),
                                                            sizeof(TagUse),
                                                            sizeof(PastEvent),
                                                            sizeof(PmuCount),
                                                            sizeof(PmuCount),
                                                            1,
                                                            1};
  static constexpr std::uint16_t kMaxItems[kSectionCount] = {
      kMaxBuckets,   kMaxCounters,         kMaxTags, kRecentEvents, kMaxPmuEvents,
      kMaxPmuEvents, sizeof(RequestBytes), 5120};

  // Where a section starts, in bytes from the head. kSectionCount gives the end of the last.
  constexpr std::size_t StartOf(Section section) const noexcept {
    std::size_t bytes = sizeof(CaptureHead);
    for (unsigned i = 0; i < section; ++i) bytes += items[i] * kItemBytes[i];
    return bytes;
  }
  // With the padding that keeps the next capture aligned.
  constexpr std::size_t size() const noexcept { return (StartOf(kSectionCount) + 7) / 8 * 8; }

  Tick delay_ticks() const noexcept { return ready_at == kNoTick ? 0 : event.begin - ready_at; }
  bool only_late() const noexcept {
    return IsOnlyLate(delay_ticks(), event.cost_ticks, threshold_ticks);
  }

  std::uint16_t items[kSectionCount];
  std::uint16_t process;
  std::uint8_t depth;
  std::uint8_t has_laps;
  std::uint8_t is_handed_in;  // Its begin and end were given, and it was hardly open between them.
  std::uint8_t was_left_open;
  std::uint16_t keys[kMaxKeyTypes];  // Each a KeyId.
  char thread_name[16];              // Empty if it was not read.
  StageName stage;
  Suspensions suspensions;
  std::uint64_t declared_at;  // For an Event in a coroutine's frame: an address in that coroutine.
  std::uint64_t run_number;
  std::uint64_t scan_round;   // The scanner's latest when the event ended.
  std::int32_t thread_index;  // -1 for a thread that has no slot.
  std::int32_t tid;
  PastEvent event;
  std::uint64_t parent_seq;  // 0 unless the event is nested.
  SeriesId parent_id;
  Tick ready_at;
  Gap gap;  // Before it, if that was long and it had no `ready_at`.
  Tick nested_ticks;
  Tick charged_ticks;  // The part of that which was in slow events.
  Tick other_ticks;
  Tick threshold_ticks;
  Lateness lateness;
  Readiness readiness;
  // The thread's own readings, where it has them: its last two baselines, and one at the end.
  Reading earlier;
  Reading before;
  Reading after;
  // What it used in stretches with no slow event. `at` is their length.
  Reading usual;
};

inline constexpr std::size_t kMaxCaptureBytes = [] {
  CaptureHead head{};
  for (unsigned i = 0; i < CaptureHead::kSectionCount; ++i)
    head.items[i] = CaptureHead::kMaxItems[i];
  return head.size();
}();

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_CAPTURE_H_
