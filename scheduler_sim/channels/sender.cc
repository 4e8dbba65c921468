#include "scheduler_sim/channels/sender.h"

#include <algorithm>

#include "scheduler_sim/channels/wire.h"

namespace dwell::sim {

bool Sender::IsOpen() const { return !link_full_ && std::ssize(in_flight_) < context_.spec.window; }

std::optional<Tick> Sender::SendableSince() const {
  if (!IsOpen()) return std::nullopt;
  if (unsent_) return opened_at_;
  const std::optional<Tick> waiting_since = queue_.WaitingSince();
  if (!waiting_since) return std::nullopt;
  return std::max(*waiting_since, opened_at_);
}

void Sender::Send(Event& event) {
  context_.faults.At(Site::kSend);
  while (IsOpen()) {
    if (!unsent_) {
      Message* const next = queue_.TryPop();
      if (next == nullptr) return;
      unsent_ = Request{next, Now()};
    }
    Message& message = *unsent_->message;
    message.header.sent_at = Now();
    event.Join(message.flow);
    link_full_ = !context_.flows[destination_].SendWith(
        message.flow, [&] { return endpoint_.Send(BytesOf(message.header), message.payload()); });
    if (link_full_) return;
    in_flight_.push_back(*unsent_);
    unsent_.reset();
  }
}

std::optional<Tick> Sender::AcknowledgedAt() {
  Ack ack;
  if (in_flight_.empty() || !endpoint_.Peek(BytesOf(ack))) return std::nullopt;
  return ack.sent_at;
}

std::size_t Sender::Test() {
  context_.faults.At(Site::kSendTest);
  std::size_t complete = 0;
  for (Ack ack; complete < in_flight_.size() && endpoint_.Receive(BytesOf(ack), {});) {
    complete += ack.messages;
  }
  // A link that repeats a message draws too many acknowledgements. The ledger reports that.
  return std::min(complete, in_flight_.size());
}

Tick Sender::Free() {
  context_.faults.At(Site::kFree);
  if (!IsOpen()) opened_at_ = Now();
  link_full_ = false;
  const Request request = in_flight_.front();
  in_flight_.pop_front();
  context_.pool.Release(request.message);
  return request.posted_at;
}

}  // namespace dwell::sim
