// The observer's own copy of a capture, checked once so that all who read it can trust its shape.

#ifndef DWELL_TELEMETRY_DIAGNOSE_CAPTURE_H_
#define DWELL_TELEMETRY_DIAGNOSE_CAPTURE_H_

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "telemetry/format/vocabulary.h"
#include "telemetry/segment/capture.h"

namespace dwell::internal {

class Capture {
 public:
  // After this, Load does not allocate.
  void Reserve() { words_.reserve(kMaxCaptureBytes / 8); }

  // Copies the capture at the start of `bytes`, which another process may be changing meanwhile.
  // False if they hold none.
  bool Load(std::span<const char> bytes);

  // For an event whose delay was unknown, once the observer has found it.
  void SetDelay(Tick ticks) {
    auto& own = *reinterpret_cast<CaptureHead*>(words_.data());
    own.ready_at = own.event.begin - ticks;
  }

  // For one that the observer has found to have been left open.
  void SetLeftOpen() { reinterpret_cast<CaptureHead*>(words_.data())->was_left_open = 1; }

  // Whether its thread was doing other things for some of its cost. suspension.h explains.
  bool was_suspended() const {
    return head().suspensions.run_begin != kNoTick || head().was_left_open != 0;
  }
  // As if it had been an event of its own. That of one which was left open cannot be measured.
  Capture OfLongestRun() const;

  const CaptureHead& head() const { return *reinterpret_cast<const CaptureHead*>(words_.data()); }
  std::span<const BucketUse> buckets() const { return Section<BucketUse>(CaptureHead::kBuckets); }
  std::span<const CountUse> counts() const { return Section<CountUse>(CaptureHead::kCounts); }
  std::span<const TagUse> tags() const { return Section<TagUse>(CaptureHead::kTags); }
  std::span<const PastEvent> recent() const { return Section<PastEvent>(CaptureHead::kRecent); }
  std::span<const PmuCount> pmu() const { return Section<PmuCount>(CaptureHead::kPmu); }
  std::span<const PmuCount> usual_pmu() const { return Section<PmuCount>(CaptureHead::kUsualPmu); }
  // Null if it has none.
  std::unique_ptr<RequestBytes> Request() const;

  // Empty for a place outside the text.
  std::string_view Text(TextRef place) const;

 private:
  template <typename T>
  std::span<const T> Section(CaptureHead::Section section) const {
    const char* start = reinterpret_cast<const char*>(words_.data()) + head().StartOf(section);
    return {reinterpret_cast<const T*>(start), head().items[section]};
  }

  std::vector<std::uint64_t> words_;
};

inline format::DelayCause DelayCauseOf(std::uint8_t value) {
  return value < format::kDelayCauseNames.size() ? static_cast<format::DelayCause>(value)
                                                 : format::DelayCause::kUnknown;
}

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_DIAGNOSE_CAPTURE_H_
