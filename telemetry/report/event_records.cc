#include "telemetry/report/event_records.h"

#include <fmt/format.h>

#include <algorithm>

#include "telemetry/format/text.h"
#include "telemetry/report/event_metrics.h"

namespace dwell::internal {
namespace {

void FillThread(const Accounting& time, const CaptureHead& head, format::ProfileRecord& record) {
  const auto part = [](const std::optional<Accounting::Part>& value) {
    return value ? std::optional<format::Us>(value->us) : std::nullopt;
  };
  const auto count = [&time](Usage::Field field) {
    return time.used.Has(field) ? std::optional(time.used[field]) : std::nullopt;
  };
  record.thread = {.cpu_us = part(time.cpu),
                   .user_us = time.user_us,
                   .kernel_us = time.kernel_us,
                   .runqueue_us = part(time.runqueue),
                   .blocked_us = part(time.blocked),
                   .window_us = time.window_us,
                   .minor_faults = count(Usage::kMinorFaults),
                   .major_faults = count(Usage::kMajorFaults),
                   .voluntary_switches = count(Usage::kVoluntarySwitches),
                   .involuntary_switches = count(Usage::kInvoluntarySwitches)};
  if (!time.window_us) {
    record.thread_missing = head.was_left_open != 0  ? "left_open"
                            : head.is_handed_in != 0 ? "handed_in"
                                                     : "not_read";
  } else if (!time.cpu || !time.runqueue) {
    record.thread_missing = time.cpu ? "no_schedstat" : "no_cpu_clock";
  }
}

format::RankedCause RankedCauseOf(const PlacedCause& cause, const Blame& blame,
                                  const Capture& capture, const Names& names) {
  // In the orders of their enums.
  constexpr std::string_view kPlaces[] = {"", "", format::kInNoBucket, format::kInNestedEvents,
                                          format::kInDelay};
  constexpr std::string_view kDetails[] = {"",      "huge_pages", "from_disk",
                                           "steal", "interrupts", format::kSuspended};
  const Place& place = cause.place;
  return {
      cause.verdict,
      cause.us,
      place.kind == Place::Kind::kBucket ? names.Of(capture.buckets()[place.bucket].bucket)
                                         : kPlaces[static_cast<std::size_t>(place.kind)],
      kDetails[static_cast<std::size_t>(cause.detail)],
      blame.code.empty() ? std::string_view() : blame.code[0].function,
      blame.obstacle != format::Obstacle::kUnknown ? std::optional(blame.obstacle) : std::nullopt,
      blame.on};
}

format::Percentiles PercentilesOf(const Distribution& distribution) {
  return {distribution.PercentileUs(50), distribution.PercentileUs(99)};
}

}  // namespace

std::string ReadableLine(Segment segment, std::string_view kind, const format::EventOrigin& event,
                         const format::Named<std::string_view>& tags, std::string_view why) {
  std::vector<std::string> notes;
  if (!event.resource_name.empty()) {
    notes.push_back(fmt::format("resource {} \"{}\"", event.resource, event.resource_name));
  } else if (event.resource != 0 || segment.header().has_resources.get() != 0) {
    notes.push_back(fmt::format("resource {}", event.resource));
  }
  if (!event.thread_name.empty()) notes.push_back(fmt::format("thread \"{}\"", event.thread_name));
  for (const auto& [key, value] : tags) notes.push_back(fmt::format("{}={}", key, value));
  return fmt::format("{} {} #{}{}: {}", kind, event.event,
                     format::EventIdText(event.run, event.thread_index, event.seq),
                     notes.empty() ? "" : fmt::format(" ({})", fmt::join(notes, ", ")), why);
}

std::list<std::string> AddKeys(const CaptureHead& head, Statistics& statistics, const Names& names,
                               format::ProfileRecord& record) {
  std::list<std::string> texts;
  for (const std::uint16_t bits : head.keys) {
    const KeyId key{bits};
    std::string name = key ? statistics.NameOf(key) : "";
    if (name.empty()) continue;
    const std::string_view type = names.Of(static_cast<KeyType>(key.type()));
    std::erase_if(record.tags, [type](const auto& tag) { return tag.first == type; });
    record.tags.emplace_back(type, texts.emplace_back(std::move(name)));
  }
  return texts;
}

format::OtherEvent EventRecords::Other(const PastEvent& past) const {
  return {.seq = past.seq,
          .resource = past.id.resource(),
          .event = names_.Of(past.id.type()),
          .begin_us = clock_.MonotonicUs(past.begin),
          .cost_us = clock_.Us(past.cost_ticks)};
}

void EventRecords::FillParts(const Capture& capture, format::ProfileRecord& record) const {
  record.buckets.reserve(capture.buckets().size());
  for (const BucketUse& use : capture.buckets()) {
    format::BucketTime time{.count = use.count,
                            .total_us = clock_.Us(use.total_ticks),
                            .max_us = clock_.Us(use.max_ticks)};
    time.label = capture.Text(use.label);
    time.file = capture.Text(use.file);
    if (!time.file.empty()) {
      time.line = use.line;
      time.function = capture.Text(use.function);
    }
    record.buckets.emplace_back(names_.Of(use.bucket), time);
  }
  record.nested_us = clock_.Us(capture.head().nested_ticks);
  record.other_us = clock_.Us(capture.head().other_ticks);
  if (const Suspensions& suspensions = capture.head().suspensions; suspensions.buckets != 0)
    record.suspended_us = clock_.Us(suspensions.suspended_ticks);
  for (const CountUse& use : capture.counts())
    record.counts.emplace_back(names_.Of(use.counter), use.amount);
  for (const TagUse& tag : capture.tags())
    record.tags.emplace_back(capture.Text(tag.key), capture.Text(tag.value));
}

void EventRecords::FillCounters(const Measurement& measurement,
                                format::ProfileRecord& record) const {
  record.counters.reserve(counters_.size());
  record.counters_missing.reserve(counters_.size());
  for (std::size_t i = 0; i < counters_.size(); ++i) {
    const std::string_view name = counters_[i].name;
    const pmu::Value& value = measurement.counts.values[i];
    record.counters.emplace_back(name,
                                 value.available() ? std::optional(value.count) : std::nullopt);
    if (!value.available()) {
      record.counters_missing.emplace_back(name, pmu::MissingName(value.missing));
    } else if (!value.exact()) {
      record.counter_shares.emplace_back(name, value.running_share);
    }
  }
  if (record.counters_missing.size() < counters_.size()) {
    record.counters_window_us = measurement.counters_window_us ? measurement.counters_window_us
                                                               : measurement.cost.window_us;
  }
  record.metrics = MetricsOf(measurement.counts, counter_setup_);
}

format::Wave EventRecords::WaveOf(const DiagnosedEvent& event) const {
  const Lateness& lateness = event.capture.head().lateness;
  format::Wave wave{.cause = event.delay_cause, .first_seq = lateness.first_seq};
  if (lateness.first_seq != 0) wave.lasted_us = clock_.Us(lateness.wave_ticks);
  if (lateness.culprit.seq != 0) {
    wave.culprit = Other(lateness.culprit);
    wave.culprit->thread_index = event.capture.head().thread_index;
  }
  return wave;
}

void EventRecords::FillEvent(const format::RunIdentity& run, const DiagnosedEvent& event,
                             format::ProfileRecord& record) const {
  const CaptureHead& head = event.capture.head();
  clock_.Stamp(record, run, head.event.begin);
  record.tid = head.tid;
  record.thread_index = head.thread_index;
  record.seq = head.event.seq;
  record.resource = head.event.id.resource();
  record.resource_name = names_.OfResource(record.resource);
  record.event = names_.Of(head.event.id.type());
  record.begin_us = clock_.MonotonicUs(head.event.begin);
  record.threshold_us = clock_.Us(head.threshold_ticks);
  if (head.parent_seq != 0)
    record.parent = {.seq = head.parent_seq, .event = names_.Of(head.parent_id.type())};
  if (head.ready_at != kNoTick) record.delay_us = clock_.Us(head.delay_ticks());
  record.cost_us = clock_.Us(head.event.cost_ticks);
  FillParts(event.capture, record);
  FillThread(event.measurement.cost, head, record);
  FillCounters(event.measurement, record);
  record.verdict = event.diagnosis.verdict;
  if (event.diagnosis.worst_bucket)
    record.worst_bucket = names_.Of(event.diagnosis.worst_bucket->bucket);
  if (record.verdict == format::Verdict::kQueued) record.wave = WaveOf(event);
  if (event.diagnosis.hold_cause) record.wave.cause = event.diagnosis.hold_cause;
}

format::ProfileRecord EventRecords::Profile(const format::RunIdentity& run,
                                            const DiagnosedEvent& event) const {
  format::ProfileRecord record;
  FillEvent(run, event, record);
  return record;
}

format::SlowRecord EventRecords::Slow(const format::RunIdentity& run, const SlowEvent& slow) const {
  format::SlowRecord record;
  FillEvent(run, slow, record);
  const Diagnosis& diagnosis = slow.diagnosis;
  for (std::size_t i = 0; i < diagnosis.causes.size(); ++i)
    record.causes.push_back(
        RankedCauseOf(diagnosis.causes[i], slow.blames[i], slow.capture, names_));
  if (const Readiness& readiness = slow.capture.head().readiness; readiness.usual_16ths != 0) {
    record.ready = readiness.descriptors;
    record.usual_ready = readiness.usual_16ths / 16.0;
  }
  record.evidence = {.explained_us = diagnosis.explained_us,
                     .paused_us = diagnosis.interference.paused_us,
                     .throttled_us = diagnosis.interference.throttled_us};
  if (slow.delay_cause == format::DelayCause::kRunqueue)
    record.evidence.delay_runqueue_us = slow.delay_runqueue_us;

  record.typical = {.count = slow.typical.count,
                    .delay = PercentilesOf(slow.typical.delay),
                    .cost = PercentilesOf(slow.typical.cost),
                    .metrics = MetricsOf(slow.measurement.usual, counter_setup_)};
  for (const auto& [name, distribution] : slow.typical.buckets)
    record.typical.buckets.emplace_back(name, PercentilesOf(distribution));

  for (const PastEvent& past : slow.capture.recent()) {
    if (past.seq != 0) record.recent.push_back(Other(past));
  }
  std::sort(record.recent.begin(), record.recent.end(),
            [](const auto& a, const auto& b) { return a.seq < b.seq; });
  if (slow.evidence.stuck_records > 0) {
    record.stuck = {static_cast<std::uint64_t>(slow.evidence.stuck_records),
                    clock_.Us(slow.evidence.first_stuck_age_ticks)};
  }
  return record;
}

format::StuckRecord EventRecords::Stuck(const format::RunIdentity& run,
                                        const RunningEvent& event) const {
  format::StuckRecord record;
  clock_.Stamp(record, run, event.begin);
  record.tid = event.tid;
  record.thread_index = event.thread_index;
  record.seq = event.seq;
  record.resource = event.id.resource();
  record.resource_name = names_.OfResource(record.resource);
  record.event = names_.Of(event.id.type());
  record.begin_us = clock_.MonotonicUs(event.begin);
  record.threshold_us = clock_.Us(event.threshold_ticks);
  record.age_us = clock_.Us(event.age_ticks);
  if (event.open_bucket) record.bucket = names_.Of(*event.open_bucket);
  if (event.last_lap) record.last_lap = names_.Of(*event.last_lap);
  return record;
}

}  // namespace dwell::internal
