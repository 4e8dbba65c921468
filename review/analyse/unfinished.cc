#include "review/analyse/unfinished.h"

namespace dwell::review {

Unfinished::Thread& Unfinished::Thread::operator+=(const Thread& other) {
  const auto order = [](const KeptEvent& event) {
    return std::pair(std::get<2>(event.id), event.cost_us);
  };
  if (other.stuck && (!stuck || order(*other.stuck) > order(*stuck))) stuck = other.stuck;
  last_ended_seq = std::max(last_ended_seq, other.last_ended_seq);
  return *this;
}

void Unfinished::Add(const format::ProfileRecord& event) {
  threads_.At(std::tuple(event.run, event.thread_index)) += {.last_ended_seq = event.seq};
}

void Unfinished::Add(const Logged<format::StuckRecord>& event) {
  threads_.At(std::tuple(event.run, event.thread_index)) += {.stuck = KeptEvent::From(event)};
}

void Unfinished::Merge(const Unfinished& other) { threads_ += other.threads_; }

std::vector<KeptEvent> Unfinished::OldestFirst() const {
  std::vector<KeptEvent> events;
  for (const auto& [key, thread] : threads_) {
    if (thread.stuck && std::get<2>(thread.stuck->id) > thread.last_ended_seq)
      events.push_back(*thread.stuck);
  }
  std::stable_sort(events.begin(), events.end(),
                   [](const KeptEvent& a, const KeptEvent& b) { return a.cost_us > b.cost_us; });
  return events;
}

}  // namespace dwell::review
