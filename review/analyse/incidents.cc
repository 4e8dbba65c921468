#include "review/analyse/incidents.h"

#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

// Counts are small, so room for many keeps those of the listed incidents from being crowded out.
constexpr std::size_t kCountsKept = 20'000;

// Null if `limit` worse ones are there.
template <typename Map, typename View>
Incident* Admit(Map& table, std::size_t limit, const View& key) {
  if (table.size() >= limit && (limit == 0 || ViewOrder()(table.rbegin()->first, key)))
    return nullptr;
  Incident& incident = table.At(key);
  incident.lasted_us = -std::get<0>(key);
  if (table.size() > limit) table.erase(std::prev(table.end()));
  return &incident;
}

auto RankOf(const format::Wave& wave, double own_delay_us, std::string_view run,
            std::int64_t thread_index, std::uint64_t own_seq) {
  const std::optional<double> culprit_us = wave.culprit ? wave.culprit->cost_us : std::nullopt;
  const std::uint64_t first_seq = wave.first_seq != 0 ? wave.first_seq : own_seq;
  return std::tuple(-wave.lasted_us.value_or(culprit_us.value_or(own_delay_us)), run, thread_index,
                    wave.culprit ? wave.culprit->seq : first_seq);
}

auto RankOf(const format::FlowIncident& incident, std::string_view run) {
  return std::tuple(-incident.took_us, run, incident.thread_index.value_or(kOfFlow), incident.seq);
}

// All that was late behind it, and nothing of its own.
Incident VictimsOf(const Incident& incident) {
  return {.victims = incident.victims,
          .max_delay_us = incident.max_delay_us,
          .flows = incident.flows,
          .max_flow_us = incident.max_flow_us,
          .worst_flow_id = incident.worst_flow_id,
          .worst_flow_us = incident.worst_flow_us};
}

std::pair<double, double> StretchOf(const Incident& pause) {
  const auto began_us = static_cast<double>(pause.head->time_us);
  return {began_us - pause.head->delay_us.value_or(0), began_us + pause.head->cost_us};
}

// Pauses on one host are one if they share half of the shorter. `pauses` has the longest first.
std::vector<Incident> Together(const std::vector<Incident>& pauses) {
  std::vector<Incident> merged;
  for (const Incident& pause : pauses) {
    const auto same = std::ranges::find_if(merged, [&pause](const Incident& longer) {
      const auto [from_us, to_us] = StretchOf(pause);
      const auto [longer_from_us, longer_to_us] = StretchOf(longer);
      return std::min(to_us, longer_to_us) - std::max(from_us, longer_from_us) >
                 (to_us - from_us) / 2 &&
             longer.head->host == pause.head->host;
    });
    Incident& incident = same != merged.end() ? *same : merged.emplace_back(pause);
    if (incident.paused_events++ > 0) incident += VictimsOf(pause);
    incident.paused_runs.insert(std::get<0>(pause.head->id));
  }
  return merged;
}

}  // namespace

Incident& Incident::operator+=(const Incident& other) {
  const auto order = [](const Incident& incident) {
    return std::tuple(incident.head->is_flow(), !incident.head_is_culprit,
                      std::get<2>(incident.head->id), incident.head->time_us);
  };
  if (other.head && (!head || order(other) < order(*this))) {
    head = other.head;
    head_is_culprit = other.head_is_culprit;
  }
  victims += other.victims;
  max_delay_us = std::max(max_delay_us, other.max_delay_us);
  flows += other.flows;
  max_flow_us = std::max(max_flow_us, other.max_flow_us);
  if (std::tie(other.worst_flow_us, other.worst_flow_id) > std::tie(worst_flow_us, worst_flow_id))
    std::tie(worst_flow_us, worst_flow_id) = std::tie(other.worst_flow_us, other.worst_flow_id);
  return *this;
}

void JoinWaiters(std::vector<Incident>& incidents) {
  const auto belong_together = [](const Incident& waiter, const Incident& other) {
    const KeptEvent& a = *waiter.head;
    const KeptEvent& b = *other.head;
    return (b.tid == a.holder_tid || b.holder_tid == a.holder_tid) && a.host == b.host &&
           static_cast<double>(a.time_us - b.time_us) < other.lasted_us &&
           static_cast<double>(b.time_us - a.time_us) < waiter.lasted_us;
  };
  std::vector<bool> is_joined(incidents.size());
  // The least go first, so that each ends up with the holder, or else with the worst waiter.
  for (std::size_t i = incidents.size(); i-- > 0;) {
    const Incident& waiter = incidents[i];
    if (waiter.head->holder_tid == 0) continue;
    Incident* lead = nullptr;
    for (std::size_t j = 0; j < incidents.size(); ++j) {
      if (j == i || is_joined[j] || !belong_together(waiter, incidents[j])) continue;
      const bool is_holder = incidents[j].head->holder_tid == 0;
      if (is_holder || (lead == nullptr && j < i)) lead = &incidents[j];
      if (is_holder) break;
    }
    if (lead == nullptr || (waiter.is_hang() && !lead->is_hang())) continue;
    lead->waiters += 1 + waiter.waiters;
    lead->lasted_us = std::max(lead->lasted_us, waiter.lasted_us);
    *lead += VictimsOf(waiter);
    is_joined[i] = true;
  }
  std::size_t index = 0;
  std::erase_if(incidents, [&](const Incident& /*each*/) { return is_joined[index++]; });
}

void Incidents::Add(const Logged<format::SlowRecord>& event) {
  const bool late = event.verdict == format::Verdict::kQueued;
  const double delay_us = event.delay_us.value_or(0);
  const bool paused = late ? event.wave.cause == format::DelayCause::kPaused
                           : event.verdict == format::Verdict::kPaused;
  auto& table = paused ? paused_ : HolderOf(event.gathered) != 0 ? waiting_ : worst_;
  Incident* incident =
      Admit(table, limit_ + (&table != &worst_ ? kKeptForJoining : 0),
            late ? RankOf(event.wave, delay_us, event.run, event.thread_index, event.seq)
                 : std::tuple(-event.StallUs(), event.run, event.thread_index, event.seq));
  if (incident == nullptr) return;
  *incident += {.head = KeptEvent::From(event),
                .head_is_culprit = !late,
                .victims = late ? 1U : 0U,
                .max_delay_us = late ? delay_us : 0};
}

void Incidents::Add(const format::VictimsRecord& victims) {
  const auto rank =
      RankOf(victims.wave, victims.max_delay_us, victims.run, victims.thread_index, 0);
  if (Incident* incident = Admit(counted_, kCountsKept, rank)) {
    *incident += {.victims = victims.count, .max_delay_us = victims.max_delay_us};
  }
}

void Incidents::Add(const Logged<format::SlowFlowRecord>& flow) {
  const auto rank =
      RankOf(flow.incident.value_or(format::FlowIncident{std::nullopt, flow.number, flow.total_us}),
             flow.run);
  if (Incident* incident = Admit(of_flows_, limit_ + kKeptForJoining, rank)) {
    *incident += {.head = KeptEvent::From(flow),
                  .flows = 1,
                  .max_flow_us = flow.total_us,
                  .worst_flow_id = format::FlowIdText(flow.run, flow.number),
                  .worst_flow_us = flow.total_us};
  }
}

void Incidents::Add(const format::FlowLossRecord& loss) {
  for (const format::FlowLossRecord::Victims& victims : loss.victims) {
    if (Incident* incident = Admit(counted_, kCountsKept, RankOf(victims.incident, loss.run)))
      *incident += {.flows = victims.count, .max_flow_us = victims.max_total_us};
  }
}

void Incidents::Merge(const Incidents& other) {
  for (const auto& [key, part] : other.of_flows_) {
    if (Incident* incident = Admit(of_flows_, limit_ + kKeptForJoining, key)) *incident += part;
  }
  for (const auto& [key, part] : other.worst_) {
    if (Incident* incident = Admit(worst_, limit_, key)) *incident += part;
  }
  for (const auto& [key, part] : other.paused_) {
    if (Incident* incident = Admit(paused_, limit_ + kKeptForJoining, key)) *incident += part;
  }
  for (const auto& [key, part] : other.waiting_) {
    if (Incident* incident = Admit(waiting_, limit_ + kKeptForJoining, key)) *incident += part;
  }
  for (const auto& [key, part] : other.counted_) {
    if (Incident* incident = Admit(counted_, kCountsKept, key)) *incident += part;
  }
}

std::vector<Incident> Incidents::WorstFirst() const {
  const auto whole = [this](const Key& key, Incident incident, const Table<Key, Incident>& other) {
    for (const auto* table : {&counted_, &other, &of_flows_}) {
      if (const auto found = table->find(key); found != table->end()) incident += found->second;
    }
    return incident;
  };
  std::vector<Incident> incidents;
  for (const auto& [key, incident] : paused_) incidents.push_back(whole(key, incident, worst_));
  incidents = Together(incidents);
  for (const auto& [key, incident] : waiting_) incidents.push_back(whole(key, incident, worst_));
  for (const auto& [key, incident] : worst_) {
    if (!paused_.contains(key) && !waiting_.contains(key))
      incidents.push_back(whole(key, incident, paused_));
  }
  // One whose event has no record is still an incident, unless that event is only not among the
  // worst.
  const bool has_every_event = worst_.size() < limit_;
  for (const auto& [key, incident] : of_flows_) {
    const bool is_cut_off = !has_every_event && std::get<2>(key) != kOfFlow &&
                            (worst_.empty() || ViewOrder()(worst_.rbegin()->first, key));
    if (is_cut_off || worst_.contains(key) || paused_.contains(key) || waiting_.contains(key))
      continue;
    Incident& own = incidents.emplace_back(incident);
    if (const auto found = counted_.find(key); found != counted_.end()) own += found->second;
    own.lasted_us = own.max_flow_us;
  }
  std::ranges::stable_sort(incidents, std::greater(), &Incident::lasted_us);
  return incidents;
}

}  // namespace dwell::review
