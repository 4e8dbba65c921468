#include "scheduler_sim/handlers/requests.h"

#include "dwell/event.h"
#include "scheduler_sim/handlers/names.h"

namespace dwell::sim {

void RecvRequestHandler::Handle(Tick ready_at) {
  Event event(profile(), events::kRecvRequest, ready_at);
  CountIfOff(event);
  event.Tag("queue", receiver_.name());

  while (receiver_.Probe()) {
    event.Lap(buckets::kProbe);

    const std::size_t bytes = receiver_.GetCount();
    event.Lap(buckets::kGetCount);

    Message* const message = receiver_.Alloc();
    event.Lap(buckets::kAlloc);

    receiver_.Recv(message, bytes);
    event.Join(message->flow);
    event.Lap(buckets::kRecv);
    event.Count(counters::kRequests);
  }
  event.Lap(buckets::kProbe);  // The one that found nothing.
}

void RecvCompleteHandler::Handle(Tick ready_at) {
  Event event(profile(), events::kRecvComplete, ready_at);
  CountIfOff(event);
  event.Tag("queue", receiver_.name());

  while (receiver_.has_requests()) {
    event.Join(receiver_.flow());
    const Tick posted_at = receiver_.Test();
    event.EndSpan(spans::kRequest, posted_at);
    event.Lap(buckets::kTest);

    receiver_.Deliver();
    event.Lap(buckets::kEnqueue);
    event.Count(counters::kRequests);
  }
  receiver_.Acknowledge();
  event.Lap(buckets::kAck);
}

void SendCompleteHandler::Handle(Tick ready_at) {
  Event event(profile(), events::kSendComplete, ready_at);
  CountIfOff(event);
  event.Tag("queue", sender_.name());

  const std::size_t complete = sender_.Test();
  event.Lap(buckets::kTest);

  for (std::size_t i = 0; i < complete; ++i) {
    const Tick posted_at = sender_.Free();
    event.EndSpan(spans::kRequest, posted_at);
    event.Count(counters::kRequests);
  }
  event.Lap(buckets::kFree);
}

void RecvRequestHandler::Prepare() {
  profile().PrepareThread(events::kRecvRequest,
                          {buckets::kProbe, buckets::kGetCount, buckets::kAlloc, buckets::kRecv});
}

void RecvCompleteHandler::Prepare() {
  profile().PrepareThread(events::kRecvComplete, {buckets::kTest, buckets::kEnqueue, buckets::kAck},
                          {spans::kRequest});
}

void SendCompleteHandler::Prepare() {
  profile().PrepareThread(events::kSendComplete, {buckets::kTest, buckets::kFree},
                          {spans::kRequest});
}

}  // namespace dwell::sim
