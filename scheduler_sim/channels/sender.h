// The near end of a destination's channel. It belongs to one worker.
//
// A send request is posted with a message from the destination queue, and completes when the peer
// acknowledges it. At most a window of them are open, so a slow peer fills the destination.

#ifndef DWELL_SCHEDULER_SIM_CHANNELS_SENDER_H_
#define DWELL_SCHEDULER_SIM_CHANNELS_SENDER_H_

#include <cstddef>
#include <deque>
#include <optional>
#include <string_view>

#include "dwell/clock.h"
#include "dwell/event.h"
#include "scheduler_sim/context.h"
#include "scheduler_sim/platform/platform.h"
#include "scheduler_sim/queues/message_queue.h"

namespace dwell::sim {

class Sender {
 public:
  Sender(Context& context, std::size_t destination, MessageQueue& queue, Endpoint& endpoint)
      : context_(context), destination_(destination), queue_(queue), endpoint_(endpoint) {}

  // Since when there has been both a message to send and room to send it.
  std::optional<Tick> SendableSince() const;
  // `event` is a stage of each message that it sends.
  void Send(Event& event);

  // When the oldest unread acknowledgement was sent.
  std::optional<Tick> AcknowledgedAt();

  // Reads the acknowledgements, and returns how many requests they complete.
  std::size_t Test();

  // Frees the oldest request, which must be complete, and returns when it was posted.
  Tick Free();

  int fd() const { return endpoint_.fd(); }
  std::string_view name() const { return context_.spec.destinations[destination_]; }

 private:
  struct Request {
    Message* message;
    Tick posted_at;
  };

  bool IsOpen() const;

  Context& context_;
  const std::size_t destination_;
  MessageQueue& queue_;
  Endpoint& endpoint_;

  std::deque<Request> in_flight_;
  std::optional<Request> unsent_;  // Posted, but the link had no room for it.
  bool link_full_ = false;         // Until the next acknowledgement.
  Tick opened_at_ = kNoTick;
};

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_CHANNELS_SENDER_H_
