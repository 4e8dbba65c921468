#include "review/analyse/report.h"

#include <algorithm>

namespace dwell::review {

std::uint64_t Report::slow_events() const {
  if (events_chosen()) return overview.slow_records;
  return overview.slow_total() + (filter.ChoosesTimes() ? 0 : missing.slow_events);
}

std::uint64_t Report::all_events() const {
  return overview.events + (filter.ChoosesTimes() ? 0 : missing.events);
}

std::uint64_t Report::slow_flows() const {
  std::uint64_t slow = 0;
  for (const auto& [name, figures] : flows.types)
    slow += events_chosen()
                ? figures.slow_records
                : std::max(figures.slow_total(), filter.ChoosesTimes() ? 0 : figures.slow);
  return slow;
}

void Report::Rank(const Incidents& ended, std::size_t most) {
  incidents = ended.WorstFirst();

  // A pause of several processes cost its time once, not once for each.
  if (ended.has_every_pause() &&
      std::ranges::any_of(incidents, [](const Incident& each) { return each.paused_events > 1; })) {
    std::erase_if(overview.causes, [](const auto& cause) {
      return std::get<0>(cause.first) == format::Verdict::kPaused;
    });
    for (const Incident& incident : incidents) {
      if (incident.paused_events == 0 || incident.head->verdict != format::Verdict::kPaused)
        continue;
      overview.causes
          .At(Overview::CauseKey(format::Verdict::kPaused, "", "", "", 0, "",
                                 format::Obstacle::kUnknown, ""))
          .Add(incident.lasted_us, incident.head->time_us, incident.head->host);
    }
  }

  if (filter.verdicts.empty())
    incidents.insert(incidents.end(), unfinished.begin(), unfinished.end());
  const auto rank = [](const Incident& each) { return std::pair(each.is_hang(), each.lasted_us); };
  std::ranges::stable_sort(incidents, std::greater(), rank);
  JoinWaiters(incidents);
  std::ranges::stable_sort(incidents, std::greater(), rank);
  incidents.resize(std::min(incidents.size(), most));
}

}  // namespace dwell::review
