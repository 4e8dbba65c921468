// What a flow carries. It is plain data with no pointer in it, and nothing points to it, so a host
// can move it by any means, and free it at any time.

#ifndef DWELL_INTERNAL_FLOW_STATE_H_
#define DWELL_INTERNAL_FLOW_STATE_H_

#include <cstddef>
#include <cstdint>

#include "dwell/clock.h"

namespace dwell::internal {

// Lengths are floats to save room. They are right to 7 digits.
struct FlowStage {
  float delay_ticks;
  float cost_ticks;
  std::uint32_t seq;     // The low half of its event's number.
  std::uint16_t thread;  // Its thread's index, plus 1.
  std::uint8_t type;
  std::uint8_t waited_for;  // A bucket's index, plus 1; or 0 for a queue.
};

struct FlowState {
  static constexpr std::size_t kKeptStages = 4;

  // The end of its last stage, or the begin of the open one. kNoTick in an empty flow.
  Tick stamp;

  // The open stage, if `open_thread` is not 0. These are as in FlowStage.
  float open_delay_ticks;
  std::uint32_t open_seq;
  std::uint16_t open_thread;
  std::uint8_t open_type;
  std::uint8_t open_waited_for;

  std::uint16_t key;       // A KeyId.
  std::uint8_t waits_for;  // Until its next stage.
  std::uint8_t type : 5;
  std::uint8_t stage_count : 3;

  // The longest stages in their order, and the sums of the rest.
  FlowStage stages[kKeptStages];
  float other_delay_ticks;
  float other_cost_ticks;
  std::uint16_t other_before[kKeptStages];  // How much of those came before each, as a short float.

  std::uint8_t trace_id[16];  // All zeros for none.
  std::uint8_t parent_span_id[8];
};

static_assert(sizeof(FlowState) == 128);

}  // namespace dwell::internal

#endif  // DWELL_INTERNAL_FLOW_STATE_H_
