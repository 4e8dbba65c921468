#include "scheduler_sim/virtual/turns.h"

#include <algorithm>
#include <string>
#include <system_error>
#include <thread>

#include "dwell/dwell.h"
#include "scheduler_sim/platform/pinned_here.h"

namespace dwell::sim {
namespace {

// As often as dwell's own scanner looks at the default threshold.
constexpr Duration kPollInterval = std::chrono::milliseconds(5);

// No other worker runs during a step that finds nothing, so arming after it loses no ring.
void WorkUntilIdle(Worker& worker) {
  worker.doorbell().Disarm();
  while (worker.Step()) {
  }
  worker.doorbell().Arm();
}

}  // namespace

absl::Status Turns::Run(Scheduler& scheduler) {
  scheduler_ = &scheduler;
  for (Worker* worker : scheduler.Workers()) {
    if (worker->role() == Worker::Role::kTraffic) {
      traffic_.emplace_back(*worker);
    } else {
      seats_.emplace_back(*worker).thread = &host_.AddThread();
    }
  }
  // Waking a thread on another CPU costs ten times as much, and only one runs at a time anyway.
  const PinnedHere pinned;
  std::vector<std::jthread> threads;
  try {
    for (Seat& seat : seats_) threads.emplace_back([this, &seat] { Play(seat); });
  } catch (const std::system_error& error) {
    HandTo(nullptr);
    return absl::ResourceExhaustedError(std::string("cannot start a worker: ") + error.what());
  }
  HandTo(&seats_.front());
  return absl::OkStatus();
}

void Turns::Play(Seat& seat) {
  if (!AwaitTurn(seat)) return;
  seat.worker.Prepare();
  do {
    WorkUntilIdle(seat.worker);
    ++seat.thread->rusage.voluntary_switches;
  } while (PassTurn(seat));
}

void Turns::Spend(Duration duration) {
  Seat& seat = *playing_;
  seat.busy_until = host_.Elapsed() + duration;
  PassTurn(seat);  // The run does not end while any worker is busy.
  seat.busy_until.reset();
}

void Turns::Freeze(Duration duration) {
  host_.AdvanceTo(host_.Elapsed() + duration);
  for (Seat& seat : seats_) {
    if (seat.busy_until) *seat.busy_until += duration;
  }
}

bool Turns::IsReady(Seat& seat) const {
  if (seat.busy_until) return *seat.busy_until <= host_.Elapsed();
  return !seat.worker.doorbell().armed() ||
         std::ranges::any_of(seat.descriptors, [this](int fd) { return transport_.Readable(fd); });
}

Turns::Seat* Turns::FindNext() {
  do {
    for (Seat& seat : traffic_) {
      if (IsReady(seat) || seat.worker.NextDue().value_or(Duration::max()) <= host_.Elapsed()) {
        WorkUntilIdle(seat.worker);
      }
    }
    for (Seat& seat : seats_) {
      if (IsReady(seat)) return &seat;
    }
  } while (Advance());
  return nullptr;
}

bool Turns::Advance() {
  std::optional<Duration> next;
  for (const Seat& seat : seats_) next = Earlier(next, seat.busy_until);
  const bool all_idle = !next;
  for (const Seat& seat : traffic_) next = Earlier(next, seat.worker.NextDue());
  if (next && *next < poll_at_) {
    host_.AdvanceTo(*next);
    return true;
  }
  host_.AdvanceTo(std::max(poll_at_, host_.Elapsed()));
  Poll();
  // Links take no time, so a message that no worker is ready for will never move. The first look
  // ends nothing, so that every run has a length.
  const bool over = all_idle && poll_at_ > Duration::zero() &&
                    (scheduler_->Drained() || scheduler_->HoldsMessages());
  poll_at_ = host_.Elapsed() + kPollInterval;
  if (interrupt_.load(std::memory_order_relaxed)) scheduler_->Interrupt();
  return !over;
}

bool Turns::PassTurn(Seat& seat) {
  Seat* const next = FindNext();
  if (next == &seat) return true;
  HandTo(next);
  return AwaitTurn(seat);
}

void Turns::HandTo(Seat* next) {
  if (next != nullptr) host_.SwitchTo(*next->thread);
  {
    const std::lock_guard lock(mutex_);
    playing_ = next;
    over_ = next == nullptr;
  }
  for (Seat& seat : seats_) {
    if (next == nullptr || next == &seat) seat.has_turn.notify_one();
  }
}

bool Turns::AwaitTurn(Seat& seat) {
  std::unique_lock lock(mutex_);
  seat.has_turn.wait(lock, [&] { return over_ || playing_ == &seat; });
  return !over_;
}

}  // namespace dwell::sim
