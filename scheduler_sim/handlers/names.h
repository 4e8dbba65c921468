// Every name that the handlers give to dwell. Registering is safe before main.

#ifndef DWELL_SCHEDULER_SIM_HANDLERS_NAMES_H_
#define DWELL_SCHEDULER_SIM_HANDLERS_NAMES_H_

#include "dwell/names.h"

namespace dwell::sim {

namespace events {
inline const EventType kEnqueue = RegisterEvent("enqueue");
inline const EventType kRecvRequest = RegisterEvent("recv_request");
inline const EventType kRecvComplete = RegisterEvent("recv_complete");
inline const EventType kSendComplete = RegisterEvent("send_complete");
}  // namespace events

namespace buckets {
inline const Bucket kBindings = RegisterBucket("bindings");
inline const Bucket kNotFull = RegisterBucket("not_full");
inline const Bucket kDequeue = RegisterBucket("dequeue");
inline const Bucket kWork = RegisterBucket("work");
inline const Bucket kCopy = RegisterBucket("copy");
inline const Bucket kEnqueue = RegisterBucket("enqueue");
inline const Bucket kSend = RegisterBucket("send");
inline const Bucket kProbe = RegisterBucket("probe");
inline const Bucket kGetCount = RegisterBucket("get_count");
inline const Bucket kAlloc = RegisterBucket("alloc");
inline const Bucket kRecv = RegisterBucket("recv");
inline const Bucket kTest = RegisterBucket("test");
inline const Bucket kAck = RegisterBucket("ack");
inline const Bucket kFree = RegisterBucket("free");
}  // namespace buckets

namespace counters {
inline const Counter kDequeued = RegisterCounter("dequeued");
inline const Counter kEnqueued = RegisterCounter("enqueued");
inline const Counter kSourceQueues = RegisterCounter("source_queues");
inline const Counter kFullQueues = RegisterCounter("full_queues");
inline const Counter kRequests = RegisterCounter("requests");
}  // namespace counters

namespace spans {
inline const SpanType kRequest = RegisterSpan("request");
}  // namespace spans

// A flow follows each message from its producer to each of its deliveries.
namespace flows {
inline const FlowType kMessage = RegisterFlow("message");
inline const KeyType kSource = RegisterKey("source");
}  // namespace flows

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_HANDLERS_NAMES_H_
