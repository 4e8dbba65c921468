#ifndef DWELL_EXAMPLES_ZEROMQ_BROKER_H_
#define DWELL_EXAMPLES_ZEROMQ_BROKER_H_

#include <chrono>
#include <cstdint>

#include <zmq.hpp>

namespace example {

// Where the broker spends its time on each message, besides receiving and sending it.
struct Routing {
  std::chrono::microseconds work{0};
  // Every so many messages, a journal sync holds the loop up for 30 ms. 0 for never.
  std::uint64_t sync_every = 0;
};

// Passes `count` messages from producers to consumers. A message is three frames: its topic, the
// dwell::Now() at which it was sent, and its body.
void RunBroker(zmq::socket_t& producers, zmq::socket_t& consumers, std::uint64_t count,
               const Routing& routing);

}  // namespace example

#endif  // DWELL_EXAMPLES_ZEROMQ_BROKER_H_
