// Shows that each message reached each of its destinations once, in order and intact, in memory
// that does not grow with the run.
//
// A source numbers its messages, and must route them in that order with no gap. For each source and
// destination, the numbers routed and the numbers delivered are each folded into a count and a
// digest. The numbers delivered must rise, and at the end the two sides must agree.
//
// Each entry has one writer: a source's producer, its worker, or a destination's peer. Call Audit
// when they have all stopped.

#ifndef DWELL_SCHEDULER_SIM_LEDGER_LEDGER_H_
#define DWELL_SCHEDULER_SIM_LEDGER_LEDGER_H_

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "scheduler_sim/ledger/latencies.h"
#include "scheduler_sim/queues/binding.h"
#include "scheduler_sim/queues/message.h"
#include "scheduler_sim/workload/workload.h"

namespace dwell::sim {

struct Delivery {
  std::uint64_t produced = 0;
  std::uint64_t routed = 0;  // Copies: more than were produced, with a fan-out.
  std::uint64_t delivered = 0;
  std::uint64_t delivered_bytes = 0;
  std::vector<std::string> violations;  // The first few.
  Latencies latencies = {};
};

class Ledger {
 public:
  explicit Ledger(const ResourceSpec& spec);

  // Returns the new message's number.
  std::uint64_t Produced(std::size_t source) { return produced_[source]++; }
  void Routed(std::size_t source, std::uint64_t seq, DestinationSet destinations);
  void Delivered(std::size_t destination, const Message& message);

  void Took(std::size_t destination, Duration time) {
    latencies_[destination].Add(std::max(time, Duration()));
  }

  Delivery Audit() const;

 private:
  // A cache line each, since neighbours have different writers.
  struct alignas(64) Tally {
    void Add(std::uint64_t seq);

    std::uint64_t count = 0;
    std::uint64_t digest = 0;
    std::uint64_t next_seq = 0;
    std::uint64_t bytes = 0;
  };

  std::size_t Pair(std::size_t source, std::size_t destination) const;
  std::string PairName(std::size_t source, std::size_t destination) const;
  void Violation(std::string text);

  const ResourceSpec& spec_;
  std::vector<std::uint64_t> produced_;
  std::vector<Tally> dequeued_;   // By source.
  std::vector<Tally> routed_;     // By Pair.
  std::vector<Tally> delivered_;  // By Pair.

  std::vector<Latencies> latencies_;  // By destination.

  mutable std::mutex mutex_;
  std::vector<std::string> violations_;
};

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_LEDGER_LEDGER_H_
