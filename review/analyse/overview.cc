#include "review/analyse/overview.h"

namespace dwell::review {

RunInfo& RunInfo::operator+=(const RunInfo& other) {
  pid = std::max(pid, other.pid);
  program = std::max(program, other.program);
  has_events |= other.has_events;
  for (const auto& [name, value] : other.health) health[name] = std::max(health[name], value);
  return *this;
}

void Cause::Add(double took_us, std::int64_t time_us, std::string_view host, std::string_view on,
                std::string_view detail) {
  Cause one{.count = 1, .worst_us = took_us, .first_time_us = time_us, .last_time_us = time_us};
  if (took_us >= worst_us) {
    one.worst_on = on;
    one.worst_detail = detail;
  }
  *this += one;
  total_us += took_us;
  ++hosts.At(host);
}

Cause& Cause::operator+=(const Cause& other) {
  count += other.count;
  total_us += other.total_us;
  const auto worst = [](auto& cause) {
    return std::tie(cause.worst_us, cause.worst_on, cause.worst_detail);
  };
  if (worst(other) > worst(*this)) worst(*this) = worst(other);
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

  const std::optional<format::Request>& request = event.gathered.request;
  const std::string_view verb = !request || request->commands.empty() ? ""
                                : request->commands.size() == 1       ? request->commands[0].first
                                                                      : "a pipeline";
  const auto add = [&](const format::RankedCause& cause, std::string_view type) {
    std::string_view place = cause.place;
    format::BucketTime site;
    for (const auto& [name, bucket] : event.buckets) {
      if (name == place && !type.empty()) site = bucket;
    }
    if (place == format::kInNoBucket || place == format::kInNestedEvents) place = "";
    // A request has no part in what kept its thread from running.
    const bool is_own = cause.verdict == format::Verdict::kCpu ||
                        cause.verdict == format::Verdict::kBlocked ||
                        cause.verdict == format::Verdict::kPageFaults;
    causes
        .At(std::tuple(cause.verdict, type, place, site.file, site.line, cause.function,
                       cause.obstacle.value_or(format::Obstacle::kUnknown), is_own ? verb : ""))
        .Add(cause.took_us, event.time.us, event.host, cause.obstacle ? cause.on : "",
             cause.detail);
  };

  if (event.verdict == format::Verdict::kQueued) {
    // The rest of a wave, and the victims of a slow culprit, are no cause of their own.
    const format::Wave& wave = event.wave;
    if (wave.first_seq != 0 && wave.first_seq != event.seq) return;
    if (wave.culprit && wave.culprit->cost_us.value_or(INFINITY) > event.threshold_us) return;
    format::RankedCause delay =
        event.causes.empty() ? format::RankedCause{event.verdict} : event.causes[0];
    delay.took_us = event.delay_us.value_or(0);
    delay.place = format::NameOf(wave.cause.value_or(format::DelayCause::kUnknown));
    return add(delay, "");
  }
  if (event.causes.empty()) add({event.verdict, event.cost_us, event.worst_bucket}, event.event);
  for (const format::RankedCause& cause : event.causes) {
    if (cause.verdict != format::Verdict::kQueued) add(cause, event.event);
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
