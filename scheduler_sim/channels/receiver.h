// The peer's end of a destination's channel. It belongs to one of the peer's workers.
//
// Probe, GetCount, Alloc and Recv post a receive request. Test and Deliver complete the oldest.

#ifndef DWELL_SCHEDULER_SIM_CHANNELS_RECEIVER_H_
#define DWELL_SCHEDULER_SIM_CHANNELS_RECEIVER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>

#include "dwell/clock.h"
#include "scheduler_sim/context.h"
#include "scheduler_sim/platform/platform.h"
#include "scheduler_sim/queues/message.h"

namespace dwell::sim {

class Receiver {
 public:
  Receiver(Context& context, std::size_t destination, Endpoint& endpoint)
      : context_(context), destination_(destination), endpoint_(endpoint) {}

  // When the oldest unread message was sent.
  std::optional<Tick> ArrivedAt();

  // False if no message waits, or if a window of requests is already open.
  bool Probe();
  // The size of the payload that Probe found.
  std::size_t GetCount();
  Message* Alloc();
  void Recv(Message* message, std::size_t bytes);

  // When the oldest open request got its bytes.
  std::optional<Tick> ReceivedAt() const;

  // Checks the oldest request's size, and returns when it was posted.
  Tick Test();
  // Hands its message to the consumer.
  void Deliver();
  void Acknowledge();

  Flow& flow() const { return requests_.front().message->flow; }
  bool has_requests() const { return !requests_.empty(); }
  int fd() const { return endpoint_.fd(); }
  std::string_view name() const { return context_.spec.destinations[destination_]; }

 private:
  struct Request {
    Message* message;
    std::size_t bytes;
    Tick posted_at;
    Tick received_at;
  };

  std::optional<std::size_t> Peek(Header& header);

  Context& context_;
  const std::size_t destination_;
  Endpoint& endpoint_;

  std::size_t probed_bytes_ = 0;
  std::deque<Request> requests_;
  std::uint64_t unacknowledged_ = 0;
};

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_CHANNELS_RECEIVER_H_
