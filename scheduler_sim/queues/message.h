#ifndef DWELL_SCHEDULER_SIM_QUEUES_MESSAGE_H_
#define DWELL_SCHEDULER_SIM_QUEUES_MESSAGE_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "dwell/clock.h"
#include "dwell/flow.h"
#include "scheduler_sim/workload/workload.h"

namespace dwell::sim {

// Goes over the wire ahead of the payload. Both ends are in one process, so it goes as it is.
struct Header {
  std::uint32_t source = 0;
  std::uint32_t bytes = 0;  // Of the payload.
  std::uint64_t seq = 0;    // From 0, in each source.
  std::uint64_t key = 0;    // Picks the member of a hashed group.
  Tick sent_at = kNoTick;   // The peer's `ready_at`.
  Duration produced_at{};   // For the ledger.
};

// A buffer of the pool. Whoever holds the pointer owns it.
struct Message {
  std::span<std::byte> payload() const { return buffer.first(header.bytes); }

  Header header;
  Tick queued_at = kNoTick;  // Since when it has been waiting for the queue that it is in.
  Duration work{};
  std::span<std::byte> buffer;
  Flow flow = {};
};

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_QUEUES_MESSAGE_H_
