#include "scheduler_sim/channels/receiver.h"

#include <algorithm>
#include <utility>

#include "scheduler_sim/channels/wire.h"

namespace dwell::sim {

std::optional<std::size_t> Receiver::Peek(Header& header) {
  if (std::ssize(requests_) == context_.spec.window) return std::nullopt;
  return endpoint_.Peek(BytesOf(header));
}

std::optional<Tick> Receiver::ArrivedAt() {
  Header header;
  if (!Peek(header)) return std::nullopt;
  return header.sent_at;
}

bool Receiver::Probe() {
  context_.faults.At(Site::kProbe);
  Header header;
  probed_bytes_ = Peek(header).value_or(0);
  return probed_bytes_ > 0;
}

std::size_t Receiver::GetCount() {
  context_.faults.At(Site::kGetCount);
  const std::size_t bytes = probed_bytes_ - std::min(probed_bytes_, sizeof(Header));
  return std::min(bytes, context_.pool.buffer_bytes());
}

Message* Receiver::Alloc() {
  context_.faults.At(Site::kAlloc);
  return context_.pool.Acquire();
}

void Receiver::Recv(Message* message, std::size_t bytes) {
  const Tick posted_at = Now();
  context_.faults.At(Site::kRecv);
  message->header = {};
  endpoint_.Receive(BytesOf(message->header), message->buffer.first(bytes));
  message->flow = context_.flows[destination_].Take();
  requests_.push_back({message, bytes, posted_at, Now()});
}

std::optional<Tick> Receiver::ReceivedAt() const {
  if (requests_.empty()) return std::nullopt;
  return requests_.front().received_at;
}

Tick Receiver::Test() {
  context_.faults.At(Site::kRecvTest);
  const Request& request = requests_.front();
  // The header's size is not to be trusted with the buffer. An empty payload fails in the ledger.
  if (request.message->header.bytes != request.bytes) request.message->header.bytes = 0;
  return request.posted_at;
}

void Receiver::Deliver() {
  context_.faults.At(Site::kDeliver);
  Message* const message = requests_.front().message;
  requests_.pop_front();
  const Duration now = context_.platform.clock.Elapsed();
  message->flow.End();
  context_.ledger.Delivered(destination_, *message);
  context_.ledger.Took(destination_, now - message->header.produced_at);
  context_.pool.Release(message);
  ++unacknowledged_;
}

void Receiver::Acknowledge() {
  context_.faults.At(Site::kAck);
  Ack ack{.messages = std::exchange(unacknowledged_, 0), .sent_at = Now()};
  // There is always room: no more than a window of these can be unread.
  endpoint_.Send(BytesOf(ack), {});
}

}  // namespace dwell::sim
