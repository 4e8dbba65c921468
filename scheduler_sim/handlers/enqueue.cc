#include "scheduler_sim/handlers/enqueue.h"

#include <algorithm>
#include <bit>

#include "scheduler_sim/handlers/names.h"

namespace dwell::sim {

void EnqueueHandler::Handle(Tick ready_at) {
  Event event(profile(), events::kEnqueue, ready_at);
  CountIfOff(event);

  for (Router* router : routers_) router->ApplyBindingChange();
  event.Lap(buckets::kBindings);

  for (Router* router : routers_) event.Count(counters::kEnqueued, router->Resume(event));
  event.Lap(buckets::kNotFull);

  int left = batch_;
  for (Router* router : routers_) left -= Forward(*router, left, event);

  for (Sender* sender : senders_) sender->Send(event);
  event.Lap(buckets::kSend);

  event.Count(counters::kDequeued, batch_ - left);
  event.Count(counters::kSourceQueues, std::ssize(routers_));
  event.Count(counters::kFullQueues, CountFullQueues());

  // The sources take turns at going first, so that a busy one cannot starve the rest.
  if (left < batch_) std::rotate(routers_.begin(), routers_.begin() + 1, routers_.end());
}

// Returns how many messages it took from the source.
int EnqueueHandler::Forward(Router& router, int limit, Event& event) {
  for (int taken = 0; taken < limit; ++taken) {
    const bool found = router.Dequeue();
    event.Lap(buckets::kDequeue);
    if (!found) return taken;
    event.Join(router.flow());

    if (router.has_work()) {
      const Cost cost(buckets::kWork);  // A lap leaves out the Costs within it.
      router.Work();
    }
    router.Copy();
    event.Lap(buckets::kCopy);

    event.Count(counters::kEnqueued, router.Enqueue());
    event.Lap(buckets::kEnqueue);
  }
  return limit;
}

std::optional<Tick> EnqueueHandler::ReadyAt() {
  std::optional<Tick> ready_at;
  for (const Router* router : routers_) ready_at = Earlier(ready_at, router->ReadyAt());
  for (const Sender* sender : senders_) ready_at = Earlier(ready_at, sender->SendableSince());
  return ready_at;
}

int EnqueueHandler::CountFullQueues() const {
  DestinationSet full = 0;
  for (const Router* router : routers_) full |= router->full_destinations();
  return std::popcount(full);
}

void EnqueueHandler::Prepare() {
  profile().PrepareThread(events::kEnqueue,
                          {buckets::kBindings, buckets::kNotFull, buckets::kDequeue, buckets::kWork,
                           buckets::kCopy, buckets::kEnqueue, buckets::kSend});
}

}  // namespace dwell::sim
