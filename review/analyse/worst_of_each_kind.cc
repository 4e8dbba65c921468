#include "review/analyse/worst_of_each_kind.h"

#include <algorithm>
#include <utility>

#include "review/analyse/time_slices.h"

namespace dwell::review {
namespace {

constexpr std::size_t kKindsKept = 500;

bool IsWorse(const Incident& a, const Incident& b) {
  return std::tie(a.lasted_us, a.head->id) > std::tie(b.lasted_us, b.head->id);
}

}  // namespace

// An event that was only late is part of another's incident.
void WorstOfEachKind::Add(const Logged<format::SlowRecord>& event) {
  if (event.verdict == format::Verdict::kQueued) return;
  const auto found =
      worst_.find(std::tuple(event.time.us >> shift_, event.verdict, event.host, event.event));
  if (found != worst_.end() && found->second.lasted_us > event.StallUs()) return;
  Offer({.lasted_us = event.StallUs(), .head = KeptEvent::From(event), .head_is_culprit = true});
  Fit();
}

void WorstOfEachKind::Merge(const WorstOfEachKind& other) {
  if (other.shift_ > shift_) Coarsen(other.shift_);
  for (const auto& [kind, incident] : other.worst_) Offer(incident);
  Fit();
}

std::vector<Incident> WorstOfEachKind::WorstFirst() const {
  std::vector<Incident> incidents;
  incidents.reserve(worst_.size());
  for (const auto& [kind, incident] : worst_) incidents.push_back(incident);
  std::ranges::stable_sort(incidents, IsWorse);
  return incidents;
}

void WorstOfEachKind::Offer(Incident incident) {
  const KeptEvent& head = *incident.head;
  Incident& kept = worst_[{head.time_us >> shift_, head.verdict, head.host, head.event}];
  if (!kept.head || IsWorse(incident, kept)) kept = std::move(incident);
}

void WorstOfEachKind::Coarsen(int shift) {
  shift_ = shift;
  for (auto& [kind, incident] : std::exchange(worst_, {})) Offer(std::move(incident));
}

void WorstOfEachKind::Fit() {
  while (worst_.size() > kKindsKept && shift_ < TimeSlices::kLargestShift) Coarsen(shift_ + 1);
  while (worst_.size() > kKindsKept) {
    worst_.erase(std::ranges::max_element(
        worst_, [](const auto& a, const auto& b) { return IsWorse(a.second, b.second); }));
  }
}

}  // namespace dwell::review
