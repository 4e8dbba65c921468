#include "review/analyse/overview.h"

namespace dwell::review {

RunInfo& RunInfo::operator+=(const RunInfo& other) {
  pid = std::max(pid, other.pid);
  program = std::max(program, other.program);
  has_events |= other.has_events;
  for (const auto& [name, value] : other.health) health[name] = std::max(health[name], value);
  return *this;
}

void Cause::Add(double took_us, std::int64_t time_us, std::string_view host) {
  *this += {.count = 1, .worst_us = took_us, .first_time_us = time_us, .last_time_us = time_us};
  total_us += took_us;
  ++hosts.At(host);
}

Cause& Cause::operator+=(const Cause& other) {
  count += other.count;
  total_us += other.total_us;
  worst_us = std::max(worst_us, other.worst_us);
  first_time_us = std::min(first_time_us, other.first_time_us);
  last_time_us = std::max(last_time_us, other.last_time_us);
  hosts += other.hosts;
  return *this;
}

RunInfo& Overview::RunOf(const format::Origin& origin) {
  RunInfo& run = runs.At(std::tuple(origin.host, origin.run));
  run.pid = std::max(run.pid, origin.pid);
  return run;
}

void Overview::Cover(const format::Origin& origin, std::int64_t from_us) {
  RunOf(origin).has_events = true;
  first_time_us = std::min(first_time_us, from_us);
  last_time_us = std::max(last_time_us, origin.time.us);
}

void Overview::Add(const format::ProfileRecord& event) {
  Cover(event, event.time.us);
  ++profile_records;
}

void Overview::Add(const format::StuckRecord& event) { Cover(event, event.time.us); }

void Overview::Add(const format::SlowRecord& event) {
  Cover(event, event.time.us);
  ++slow_records;
  ++verdicts[static_cast<std::size_t>(event.verdict)];

  const auto add = [&](format::Verdict verdict, std::string_view type, std::string_view place,
                       double took_us) {
    format::BucketTime site;
    for (const auto& [name, bucket] : event.buckets) {
      if (name == place && !type.empty()) site = bucket;
    }
    if (place == format::kInNoBucket || place == format::kInNestedEvents) place = "";
    causes.At(std::tuple(verdict, type, place, site.file, site.line))
        .Add(took_us, event.time.us, event.host);
  };

  if (event.verdict == format::Verdict::kQueued) {
    // The rest of a wave, and the victims of a slow culprit, are no cause of their own.
    const format::Wave& wave = event.wave;
    if (wave.first_seq != 0 && wave.first_seq != event.seq) return;
    if (wave.culprit && wave.culprit->cost_us.value_or(INFINITY) > event.threshold_us) return;
    return add(event.verdict, "", format::NameOf(wave.cause.value_or(format::DelayCause::kUnknown)),
               event.delay_us.value_or(0));
  }
  if (event.causes.empty()) add(event.verdict, event.event, event.worst_bucket, event.cost_us);
  for (const format::RankedCause& cause : event.causes) {
    if (cause.verdict != format::Verdict::kQueued)
      add(cause.verdict, event.event, cause.place, cause.took_us);
  }
}

void Overview::Add(const format::SummaryRecord& summary) {
  Cover(summary, summary.interval.start.us);
  events += summary.interval.count;
  unmeasured_us += summary.interval.unmeasured_us.value_or(0);
  ++summaries;
}

void Overview::Add(const format::LossRecord& loss) {
  Cover(loss, loss.time.us);
  suppressed += loss.suppressed;
  dropped += loss.dropped;
  profile_dropped += loss.profile_dropped;
}

void Overview::Add(const format::HeaderRecord& header) {
  RunOf(header) += {.program = std::string(header.program)};
  is_from_outside |= header.is_outside.value_or(false);
}

std::uint64_t Overview::Total(format::HealthCounter counter) const {
  double total = 0;
  for (const auto& [key, run] : runs) {
    const auto found = run.health.find(format::NameOf(counter, format::kHealthNames));
    total += found != run.health.end() ? found->second : 0;
  }
  return static_cast<std::uint64_t>(std::min(total, 1e18));
}

void Overview::Add(const format::HealthRecord& health) {
  RunInfo one;
  for (std::size_t i = 0; i < format::kHealthNames.size(); ++i)
    one.health.At(format::kHealthNames[i]) = static_cast<double>(health.health.counts[i]);
  one.health += health.health.others;
  RunOf(health) += one;
}

void Overview::Merge(const Overview& other) {
  runs += other.runs;
  first_time_us = std::min(first_time_us, other.first_time_us);
  last_time_us = std::max(last_time_us, other.last_time_us);
  for (const auto count : {&Overview::events, &Overview::summaries, &Overview::slow_records,
                           &Overview::profile_records, &Overview::suppressed, &Overview::dropped,
                           &Overview::profile_dropped}) {
    this->*count += other.*count;
  }
  for (std::size_t i = 0; i < verdicts.size(); ++i) verdicts[i] += other.verdicts[i];
  causes += other.causes;
  is_from_outside |= other.is_from_outside;
  unmeasured_us += other.unmeasured_us;
  processes.Merge(other.processes);
}

}  // namespace dwell::review
