#include "scheduler_sim/queues/router.h"

#include <bit>
#include <utility>

#include "scheduler_sim/task.h"

namespace dwell::sim {

Router::Router(Context& context, std::size_t source, MessageQueue& queue, BindingMailbox& mailbox,
               std::vector<MessageQueue*> destinations)
    : context_(context),
      source_(source),
      queue_(queue),
      mailbox_(mailbox),
      destinations_(std::move(destinations)),
      binding_(&context.spec.sources[source].binding) {
  parcels_.reserve(destinations_.size());
}

std::optional<Tick> Router::ReadyAt() const {
  std::optional<Tick> ready_at = mailbox_.WaitingSince();
  if (parcels_.empty()) return Earlier(ready_at, queue_.WaitingSince());
  for (const Parcel& parcel : parcels_) {
    ready_at = Earlier(ready_at, destinations_[parcel.destination]->RoomSince());
  }
  return ready_at;
}

void Router::ApplyBindingChange() {
  context_.faults.At(Site::kBindings);
  if (const Binding* binding = mailbox_.Take()) {
    binding_ = binding;
    ++rebinds_;
  }
}

int Router::Resume(Event& event) {
  for (const Parcel& parcel : parcels_) event.Join(parcel.message->flow);
  context_.faults.At(Site::kNotFull);
  return Place();
}

bool Router::Dequeue() {
  context_.faults.At(Site::kDequeue);
  message_ = parcels_.empty() ? queue_.TryPop() : nullptr;
  return message_ != nullptr;
}

void Router::Work() {
  context_.faults.At(Site::kWork);
  context_.platform.cpu.Work(message_->work);
}

void Router::Copy() {
  context_.faults.At(Site::kCopy);
  const DestinationSet targets = Route(*binding_, message_->header.key);
  context_.ledger.Routed(source_, message_->header.seq, targets);
  for (DestinationSet left = targets; left != 0; left &= left - 1) {
    parcels_.push_back(
        {static_cast<std::size_t>(std::countr_zero(left)), context_.pool.Clone(*message_)});
    // The last copy takes the flow itself, since each that ends stands for one delivery.
    parcels_.back().message->flow =
        std::has_single_bit(left) ? std::move(message_->flow) : message_->flow.Fork();
  }
  context_.pool.Release(std::exchange(message_, nullptr));
}

int Router::Enqueue() {
  context_.faults.At(Site::kEnqueue);
  const int placed = Place();
  if (!parcels_.empty()) ++holds_;
  return placed;
}

DestinationSet Router::full_destinations() const {
  DestinationSet full = 0;
  for (const Parcel& parcel : parcels_) full |= DestinationSet{1} << parcel.destination;
  return full;
}

int Router::Place() {
  return static_cast<int>(std::erase_if(parcels_, [this](const Parcel& parcel) {
    return destinations_[parcel.destination]->TryPush(parcel.message, Now());
  }));
}

}  // namespace dwell::sim
