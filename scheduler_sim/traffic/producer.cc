#include "scheduler_sim/traffic/producer.h"

#include <algorithm>
#include <utility>

#include "scheduler_sim/handlers/names.h"
#include "scheduler_sim/ledger/payload.h"
#include "scheduler_sim/workload/mix.h"

namespace dwell::sim {

Producer::Producer(Context& context, const Workload& workload, std::size_t source,
                   MessageQueue& queue)
    : context_(context),
      source_(source),
      spec_(context.spec.sources[source]),
      duration_(workload.duration),
      queue_(queue),
      arrivals_(spec_, Mix(Mix(workload.seed, context.index), source)),
      next_(arrivals_.Next()) {}

bool Producer::RunIfReady() {
  if (finished()) return false;
  const Duration now = context_.platform.clock.Elapsed();
  if (IsOver(now)) {
    finished_.store(true);
    return true;
  }
  if (now < next_.due) return false;
  if (!queue_.RoomSince()) {
    full_ = true;
    return false;
  }
  if (std::exchange(full_, false)) held_until_ = now;
  Push(now);
  return true;
}

std::optional<Duration> Producer::NextDue() const {
  if (finished() || full_) return std::nullopt;  // A full queue rings when it has room.
  return next_.due;
}

bool Producer::IsOver(Duration now) {
  if (stop_.load() || pushed_ == spec_.messages) return true;
  if (!duration_) return false;
  if (spec_.arrivals == ArrivalKind::kFlood) return now >= *duration_;
  if (next_.due >= *duration_) return true;
  overloaded_ = now >= *duration_ + kCatchUp;
  return overloaded_;
}

void Producer::Push(Duration now) {
  Message* const message = context_.pool.Acquire();
  message->header = {.source = static_cast<std::uint32_t>(source_),
                     .bytes = next_.bytes,
                     .seq = context_.ledger.Produced(source_),
                     .key = next_.key};
  message->work = next_.work;
  FillPayload(*message);

  Tick stamp = Now();
  message->header.produced_at = context_.platform.clock.Elapsed();
  if (next_.due <= held_until_ && spec_.arrivals != ArrivalKind::kFlood) {
    stamp -= std::min(ToTicks(now - next_.due), stamp - 1);
    message->header.produced_at -= now - next_.due;
  }
  message->flow = Flow(flows::kMessage, stamp);
  message->flow.Key(flows::kSource, spec_.name);
  queue_.TryPush(message, stamp);  // It has room, and no other writer.
  ++pushed_;
  next_ = arrivals_.Next();
}

}  // namespace dwell::sim
