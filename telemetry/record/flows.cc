// The end of a flow, and what a host can set on one.

#include <charconv>
#include <utility>

#include "telemetry/record/extras.h"
#include "telemetry/record/slots.h"
#include "telemetry/record/stages.h"

namespace dwell::internal {

constinit std::atomic<bool> any_resource_is_on{false};

namespace {

using format::HealthCounter;

// segment/slow_flows.h explains waves.
SlowFlows::Wave& WaveOf(SlowFlows& slow, const EndedFlow& flow, Tick ticks_per_ms) {
  const FlowPart part = flow.LongestPart();
  const FlowStage& stage = flow.state.stages[part.stage];
  const std::uint32_t where = part.kind == FlowPart::kTail    ? 1U << 16 | flow.state.waits_for
                              : part.kind == FlowPart::kOther ? 2U << 16
                                                              : stage.thread;
  const std::uint32_t place = std::uint32_t{flow.state.type} << 24 | where;
  const std::uint32_t seq = part.kind == FlowPart::kCost ? stage.seq : 0;
  for (SlowFlows::Wave& wave : slow.waves) {
    if (wave.number == 0 || wave.place != place || (seq != 0 && seq != wave.seq) ||
        part.begin > wave.ends_at || part.end() < wave.begin || part.begin > wave.closes_at ||
        flow.total_ticks() > 2 * wave.worst_captured_ticks)
      continue;
    wave.ends_at = std::max(wave.ends_at, part.end());
    return wave;
  }
  SlowFlows::Wave& wave = *std::ranges::min_element(slow.waves, {}, &SlowFlows::Wave::ends_at);
  wave = {++slow.last_wave,
          0,
          place,
          seq,
          part.begin,
          part.end(),
          part.end() + std::max(1000 * ticks_per_ms, 4 * part.ticks),
          0};
  return wave;
}

[[gnu::noinline]] void OfferSlowFlow(const EndedFlow& flow, Tick threshold_ticks) {
  const Segment segment = *this_thread.segment;
  SegmentHeader& header = segment.header();
  ThreadSlot& slot = *this_thread.slot;
  if (!slot.slow_flows.Peek()) slot.slow_flows.Publish(segment.Allocate<SlowFlows>(Use::kThread));
  SlowFlows* slow = segment.Find(slot.slow_flows.Peek());
  if (slow == nullptr) return CountLoss(HealthCounter::kUnrecorded);
  const std::uint64_t run_number = header.run_number.load();
  if (std::exchange(slow->run_number, run_number) != run_number)
    std::ranges::fill(slow->waves, SlowFlows::Wave{});

  SlowFlows::Wave& wave = WaveOf(*slow, flow, Peek(header.ticks_per_ms));
  if (++wave.size > SlowFlows::kCapturedPerWave) {
    SlowFlows::Count& count = slow->counts[wave.number % SlowFlows::kCounts];
    const bool is_first = count.wave.exchange(wave.number) != wave.number;
    if (is_first) count.flows.store(0);
    if (is_first || flow.total_ticks() > count.max_total_ticks.load())
      count.max_total_ticks.store(flow.total_ticks());
    count.flows.fetch_add(1);
    slow->suppressed[flow.state.type].fetch_add(1);
  } else if (char* room = slow->ring.Reserve(FindOrAddMemory(segment, slow->ring, Use::kSlowRing),
                                             sizeof(FlowCapture))) {
    wave.worst_captured_ticks = std::max(wave.worst_captured_ticks, flow.total_ticks());
    const FlowCapture capture{flow,        threshold_ticks, run_number, header.scan_round.load(),
                              wave.number, slot.tid.load()};
    std::memcpy(room, &capture, sizeof capture);
    slow->ring.Commit(room, sizeof capture);
  } else {
    slow->dropped[flow.state.type].fetch_add(1);
  }
  header.doorbell.PostWork();
  header.doorbell.WakeIfParked(flow.ended_at);
}

DWELL_INLINE void MeasureFlow(FlowState& flow) {
  Tick now = Now();
  if (flow.open_thread != 0) CloseOpenStage(flow, now);
  now = std::max(now, flow.stamp);
  const Tick total_ticks = TicksInStages(flow) + (now - flow.stamp);
  const SegmentHeader& header = this_thread.segment->header();
  const Tick threshold_ticks = Peek(header.settings.flow_threshold_ticks[flow.type]);
  const SeriesName name{SeriesKind::kFlow, 0, flow.type};
  const CellValue total{kCostCell, total_ticks};
  const CellValue tail{
      flow.waits_for == 0 ? kDelayCell : kFirstBucketCell + (flow.waits_for - 1U) % kMaxBuckets,
      now - flow.stamp};
  const bool is_slow = total_ticks > threshold_ticks;
  // Its stamps may be from another run's clock.
  if (DWELL_UNLIKELY(is_slow) &&
      (header.run_number.load() == 0 || flow.stamp < attachment.oldest_stamp.load() ||
       now - total_ticks < attachment.oldest_stamp.load() || total_ticks > now))
    return;
  if (!(DWELL_UNLIKELY(is_slow) ? AddToSeries(name, {total, tail}, true)
                                : AddQuickly(name, total, tail)))
    CountLoss(HealthCounter::kUnrecorded);
  if (flow.key != 0) AddToKey(SeriesKind::kKeyOfFlows, KeyId{flow.key}, total_ticks, is_slow);
  if (DWELL_UNLIKELY(is_slow)) OfferSlowFlow({flow, now}, threshold_ticks);
}

// In lower case, as the standard has it.
bool ReadHex(std::string_view text, std::span<std::uint8_t> bytes) {
  if (text.find_first_not_of("0123456789abcdef") != text.npos) return false;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    std::from_chars(&text[2 * i], &text[2 * i] + 2, bytes[i], 16);
  return true;
}

}  // namespace

void EndFlow(FlowState& flow) noexcept {
  WhileBusy([&](OpenEvent * open) __attribute__((always_inline)) {
    HasSlot(open) ? MeasureFlow(flow) : CountLoss(HealthCounter::kUnrecorded);
  });
  flow.stamp = kNoTick;
}

void DropFlow(FlowState& flow) noexcept {
  WhileBusy([&](OpenEvent* open) {
    if (!IsRunning()) return;
    CountLoss(HealthCounter::kFlowsUnended);
    if (!HasSlot(open)) return;
    if (flow.open_thread != 0) CloseOpenStage(flow, kNoTick);
    AddToSeries({SeriesKind::kFlow, 0, flow.type}, {{kUnendedCell, 0}}, false);
  });
  flow.stamp = kNoTick;
}

void SetKey(FlowState& flow, KeyType type, std::string_view name) noexcept {
  WhileBusy([&](OpenEvent* open) {
    if (HasSlot(open)) flow.key = FindKey(type, name).bits;
  });
}

// "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01". A later version may add fields.
bool SetTraceParent(FlowState& flow, std::string_view header) noexcept {
  constexpr std::size_t kSize = 55;
  header.remove_prefix(std::min(header.find_first_not_of(" \t"), header.size()));
  header = header.substr(0, header.find_last_not_of(" \t\r\n") + 1);
  std::uint8_t version[1] = {};
  std::uint8_t flags[1] = {};
  std::uint8_t trace_id[16] = {};
  std::uint8_t span_id[8] = {};
  const auto is_set = [](std::uint8_t byte) { return byte != 0; };
  if (header.size() < kSize || header[2] != '-' || header[35] != '-' || header[52] != '-' ||
      !ReadHex(header.substr(0, 2), version) || !ReadHex(header.substr(3, 32), trace_id) ||
      !ReadHex(header.substr(36, 16), span_id) || !ReadHex(header.substr(53, 2), flags) ||
      version[0] == 0xff || (header.size() > kSize && (version[0] == 0 || header[kSize] != '-')) ||
      std::ranges::none_of(trace_id, is_set) || std::ranges::none_of(span_id, is_set))
    return false;
  std::ranges::copy(trace_id, flow.trace_id);
  std::ranges::copy(span_id, flow.parent_span_id);
  return true;
}

}  // namespace dwell::internal
