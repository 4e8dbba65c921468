// Moves one source's messages to the destinations that it is bound to. It belongs to one worker,
// which calls Dequeue, Work, Copy and Enqueue in that order for each message.
//
// A copy that meets a full destination stays here, and holds the source back until Resume has
// placed it. So nothing is dropped or overtaken, and a new binding affects only later messages.

#ifndef DWELL_SCHEDULER_SIM_QUEUES_ROUTER_H_
#define DWELL_SCHEDULER_SIM_QUEUES_ROUTER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "dwell/clock.h"
#include "dwell/event.h"
#include "scheduler_sim/context.h"
#include "scheduler_sim/queues/binding.h"
#include "scheduler_sim/queues/message_queue.h"

namespace dwell::sim {

class Router {
 public:
  Router(Context& context, std::size_t source, MessageQueue& queue, BindingMailbox& mailbox,
         std::vector<MessageQueue*> destinations);

  // Since when it has had something to do.
  std::optional<Tick> ReadyAt() const;

  void ApplyBindingChange();

  // Each returns how many copies it placed.
  int Resume(Event& event);
  int Enqueue();

  // False if the source is empty or held back.
  bool Dequeue();
  void Work();
  void Copy();

  Flow& flow() const { return message_->flow; }
  bool has_work() const { return message_->work.count() > 0; }
  DestinationSet full_destinations() const;

  std::uint64_t rebinds() const { return rebinds_; }
  std::uint64_t holds() const { return holds_; }

 private:
  struct Parcel {
    std::size_t destination;
    Message* message;
  };

  int Place();

  Context& context_;
  const std::size_t source_;
  MessageQueue& queue_;
  BindingMailbox& mailbox_;
  const std::vector<MessageQueue*> destinations_;

  const Binding* binding_;
  Message* message_ = nullptr;  // From Dequeue to Copy.
  std::vector<Parcel> parcels_;
  std::uint64_t rebinds_ = 0;
  std::uint64_t holds_ = 0;
};

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_QUEUES_ROUTER_H_
