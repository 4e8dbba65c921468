#include "review/analyse/incidents.h"

#include <fmt/core.h>

#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

constexpr std::size_t kMaxKeptJsonBytes = 32 << 10;
constexpr std::size_t kMaxKeptTextBytes = 1 << 10;
// Counts are small, so room for many keeps those of the listed incidents from being crowded out.
constexpr std::size_t kCountsKept = 20'000;

std::string Bounded(std::string_view text) {
  return std::string(format::CutAtCharacter(text, kMaxKeptTextBytes));
}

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

// What slow and stuck records share.
template <typename Kind>
KeptEvent Keep(const Logged<Kind>& event, std::string_view bucket, double cost_us) {
  std::string why = Bounded(event.why);
  if (why.empty() && !bucket.empty()) why = "mostly in " + Bounded(bucket);
  return {.id = {Bounded(event.run), event.thread_index, event.seq},
          .time_us = event.time.us,
          .host = Bounded(event.host),
          .resource = event.resource,
          .event = Bounded(event.event),
          .cost_us = cost_us,
          .why = std::move(why),
          .json = std::string(event.json.size() <= kMaxKeptJsonBytes ? event.json : "")};
}

}  // namespace

KeptEvent KeptEvent::From(const Logged<format::SlowRecord>& event) {
  KeptEvent kept = Keep(event, event.worst_bucket, event.cost_us);
  kept.verdict = event.verdict;
  kept.delay_us = event.delay_us;
  return kept;
}

KeptEvent KeptEvent::From(const Logged<format::StuckRecord>& event) {
  return Keep(event, event.bucket, event.age_us);
}

std::string IdText(const EventId& id) {
  return fmt::format("{}:{}:{}", format::CutAtCharacter(std::get<0>(id), 8), std::get<1>(id),
                     std::get<2>(id));
}

Incident& Incident::operator+=(const Incident& other) {
  const auto order = [](const Incident& incident) {
    return std::tuple(!incident.head_is_culprit, std::get<2>(incident.head->id),
                      incident.head->time_us);
  };
  if (other.head && (!head || order(other) < order(*this))) {
    head = other.head;
    head_is_culprit = other.head_is_culprit;
  }
  victims += other.victims;
  max_delay_us = std::max(max_delay_us, other.max_delay_us);
  return *this;
}

void Incidents::Add(const Logged<format::SlowRecord>& event) {
  const bool late = event.verdict == format::Verdict::kQueued;
  const double delay_us = event.delay_us.value_or(0);
  Incident* incident =
      Admit(worst_, limit_,
            late ? RankOf(event.wave, delay_us, event.run, event.thread_index, event.seq)
                 : std::tuple(-event.cost_us, event.run, event.thread_index, event.seq));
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

void Incidents::Merge(const Incidents& other) {
  for (const auto& [key, part] : other.worst_) {
    if (Incident* incident = Admit(worst_, limit_, key)) *incident += part;
  }
  for (const auto& [key, part] : other.counted_) {
    if (Incident* incident = Admit(counted_, kCountsKept, key)) *incident += part;
  }
}

std::vector<Incident> Incidents::WorstFirst() const {
  std::vector<Incident> incidents;
  incidents.reserve(worst_.size());
  for (const auto& [key, incident] : worst_) {
    incidents.push_back(incident);
    if (const auto found = counted_.find(key); found != counted_.end())
      incidents.back() += found->second;
  }
  return incidents;
}

}  // namespace dwell::review
