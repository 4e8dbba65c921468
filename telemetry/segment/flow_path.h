// The stages of a flow that has ended, placed in time.

#ifndef DWELL_TELEMETRY_SEGMENT_FLOW_PATH_H_
#define DWELL_TELEMETRY_SEGMENT_FLOW_PATH_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "dwell/internal/flow_state.h"
#include "dwell/internal/linkage.h"

namespace dwell::internal {

DWELL_INLINE float AsLength(Tick ticks) noexcept {
  return static_cast<float>(static_cast<std::int64_t>(ticks));
}

DWELL_INLINE Tick TicksOf(float length) noexcept {
  return static_cast<Tick>(static_cast<std::int64_t>(length));
}

// A float without its sign and its last 15 bits, which is right to 0.2%.
inline std::uint16_t ToShortFloat(float length) noexcept {
  return static_cast<std::uint16_t>((std::bit_cast<std::uint32_t>(length) + (1U << 14)) >> 15);
}

inline float FromShortFloat(std::uint16_t bits) noexcept {
  return std::bit_cast<float>(std::uint32_t{bits} << 15);
}

// From its begin to its stamp. A place that no stage has taken holds zeros.
DWELL_INLINE Tick TicksInStages(const FlowState& flow) noexcept {
  Tick ticks = TicksOf(flow.other_delay_ticks) + TicksOf(flow.other_cost_ticks);
  for (const FlowStage& stage : flow.stages)
    ticks += TicksOf(stage.delay_ticks) + TicksOf(stage.cost_ticks);
  return ticks;
}

struct FlowPart {
  // In the order of format::kFlowPartNames.
  enum Kind : std::uint8_t { kDelay, kCost, kTail, kOther };

  Tick end() const noexcept { return begin + ticks; }

  Kind kind;
  std::size_t stage;  // For the first two.
  Tick begin;
  Tick ticks;
};

// A flow with no stage open, and its end.
struct EndedFlow {
  std::size_t stage_count() const noexcept {
    return std::min<std::size_t>(state.stage_count, FlowState::kKeptStages);
  }
  Tick total_ticks() const noexcept { return ended_at - begin(); }
  Tick begin() const noexcept { return state.stamp - TicksInStages(state); }

  FlowPart Delay(std::size_t stage) const noexcept {
    Tick at = begin() + std::min(TicksOf(FromShortFloat(state.other_before[stage])), Other().ticks);
    for (std::size_t i = 0; i < stage; ++i)
      at += TicksOf(state.stages[i].delay_ticks) + TicksOf(state.stages[i].cost_ticks);
    return {FlowPart::kDelay, stage, at, TicksOf(state.stages[stage].delay_ticks)};
  }
  FlowPart Cost(std::size_t stage) const noexcept {
    return {FlowPart::kCost, stage, Delay(stage).end(), TicksOf(state.stages[stage].cost_ticks)};
  }
  FlowPart Tail() const noexcept {
    return {FlowPart::kTail, 0, state.stamp, ended_at - state.stamp};
  }
  // The stages that were not kept. They may lie anywhere.
  FlowPart Other() const noexcept {
    return {FlowPart::kOther, 0, begin(),
            TicksOf(state.other_delay_ticks) + TicksOf(state.other_cost_ticks)};
  }

  // The parts add up to the total.
  template <typename Visit>
  void ForEachPart(const Visit& visit) const {
    for (std::size_t stage = 0; stage < stage_count(); ++stage) {
      visit(Delay(stage));
      visit(Cost(stage));
    }
    visit(Other());
    visit(Tail());
  }

  FlowPart LongestPart() const noexcept {
    FlowPart longest = Tail();
    ForEachPart([&longest](const FlowPart& part) {
      if (part.ticks > longest.ticks) longest = part;
    });
    return longest;
  }

  FlowState state;
  Tick ended_at;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_FLOW_PATH_H_
