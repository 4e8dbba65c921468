// The records about a run as a whole. fields.h explains their form, and docs/log-format.md what
// each field means.

#ifndef DWELL_TELEMETRY_FORMAT_RUN_RECORDS_H_
#define DWELL_TELEMETRY_FORMAT_RUN_RECORDS_H_

#include "telemetry/format/event_records.h"
#include "telemetry/format/fields.h"
#include "telemetry/format/origin.h"

namespace dwell::format {

struct ModeAndThreshold {
  static void Fields(auto& self, auto& field) {
    field("mode", self.mode, kOmitEmpty);
    field("threshold_us", self.threshold_us);
  }

  std::string_view mode;  // An event type has none.
  Us threshold_us;
};

struct LogSettings {
  static void Fields(auto& self, auto& field) {
    field("max_size", self.max_size);
    field("files", self.files);
    field("burst", self.burst);
    field("per_second", self.per_second);
    field("summary_interval_us", self.summary_interval_us);
  }

  std::uint64_t max_size = 0;
  std::int64_t files = 0;
  std::int64_t burst = 0;
  std::int64_t per_second = 0;
  Us summary_interval_us;
};

struct Settings : ModeAndThreshold {
  static void Fields(auto& self, auto& field) {
    ModeAndThreshold::Fields(self, field);
    field("profile_threshold_us", self.profile_threshold_us);
    field("resources", self.resources);
    field("events", self.events);
    field("flows", self.flows, kOmitEmpty);
    field("log", self.log, kOmitEmpty);
  }

  Us profile_threshold_us;
  Named<ModeAndThreshold> resources;  // By index, in decimal.
  Named<ModeAndThreshold> events;
  Named<ModeAndThreshold> flows;
  std::optional<LogSettings> log;
};

struct ClockSource {
  static void Fields(auto& self, auto& field) {
    field("source", self.source);
    field("ticks_per_second", self.ticks_per_second);
    field("why", self.why, kOmitEmpty);
  }

  std::string_view source;
  std::uint64_t ticks_per_second = 0;
  std::string_view why;
};

struct CounterState {
  static void Fields(auto& self, auto& field) {
    field("works", self.works);
    field("user_only", self.user_only, kOmitEmpty);
    field("missing", self.missing, kOmitEmpty);
    field("why", self.why, kOmitEmpty);
  }

  bool works = false;
  std::optional<bool> user_only;
  std::string_view missing;
  std::string_view why;
};

struct HeaderRecord : Origin {
  static constexpr std::string_view kKind = "header";

  static void Fields(auto& self, auto& field) {
    Origin::Fields(self, field);
    field("program", self.program);
    field("continues", self.continues, kOmitEmpty);
    field("outside", self.is_outside, kOmitEmpty);
    field("dwell_version", self.dwell_version, kDetail);
    field("monotonic_us", self.monotonic_us, kDetail);
    field("clock", self.clock, kDetail);
    field("settings", self.settings, kOmitEmpty | kDetail);
    field("counters", self.counters, kDetail);
    field("notices", self.notices, kOmitEmpty | kDetail);
  }

  std::string_view program;
  std::optional<bool> continues;   // The run began in an earlier file.
  std::optional<bool> is_outside;  // It is under `dwell run`.
  std::string_view dwell_version;
  MonotonicUs monotonic_us;
  ClockSource clock;
  std::optional<Settings> settings;  // A recovered run has none.
  Named<CounterState> counters;
  std::vector<std::string_view> notices;
};

// A histogram: `count[i]` values lay within a share `within` of `mid[i]` microseconds.
struct Bins {
  static void Fields(auto& self, auto& field) {
    field("within", self.within, kDetail);
    field("mid", self.mid_us, kRequired);
    field("count", self.count, kRequired);
  }

  double within = 0;
  std::vector<double> mid_us;
  std::vector<std::uint64_t> count;
};

// One distribution of durations.
struct Figures {
  static void Fields(auto& self, auto& field) {
    field("count", self.count);
    field("total", self.total_us);
    field("min", self.min_us);
    field("mean", self.mean_us, kDetail);
    field("p50", self.p50_us, kDetail);
    field("p99", self.p99_us, kDetail);
    field("max", self.max_us);
    field("bins", self.bins, kOmitEmpty);
  }

  std::uint64_t count = 0;
  Us total_us;
  std::optional<Us> min_us;
  std::optional<Us> mean_us;
  std::optional<Us> p50_us;
  std::optional<Us> p99_us;
  std::optional<Us> max_us;
  std::optional<Bins> bins;
};

// One event type on one resource, over some stretch of time.
struct SeriesFigures {
  static void Fields(auto& self, auto& field) {
    field("count", self.count);
    field("slow", self.slow);
    field("delay_us", self.delay);
    field("cost_us", self.cost);
    field("buckets", self.buckets);
    field("spans", self.spans);
    field("counts", self.counts);
    field("unmeasured_us", self.unmeasured_us, kOmitEmpty);
  }

  std::uint64_t count = 0;
  std::uint64_t slow = 0;
  Figures delay;
  Figures cost;
  Named<Figures> buckets;
  Named<Figures> spans;
  Named<std::int64_t> counts;
  std::optional<Us> unmeasured_us;
};

struct Interval : SeriesFigures {
  static void Fields(auto& self, auto& field) {
    field("start", self.start, kRequired);
    field("end", self.end, kDetail);
    field("start_us", self.start_us, kDetail);
    field("end_us", self.end_us);
    SeriesFigures::Fields(self, field);
  }

  UtcTime start;
  UtcTime end;
  std::optional<MonotonicUs> start_us;
  std::optional<MonotonicUs> end_us;
};

struct SeriesOrigin : Origin {
  static void Fields(auto& self, auto& field) {
    Origin::Fields(self, field);
    field("resource", self.resource);
    field("resource_name", self.resource_name, kOmitEmpty);
    field("event", self.event);
  }

  std::int64_t resource = 0;
  std::string_view event;
  std::string_view resource_name;
};

struct SummaryRecord : SeriesOrigin {
  static constexpr std::string_view kKind = "summary";

  static void Fields(auto& self, auto& field) {
    SeriesOrigin::Fields(self, field);
    // Intervals add up to the lifetime, so a report needs only its counts, to see if any is
    // missing.
    auto as_detail = [&](std::string_view key, auto& member, FieldFlags flags = kPlain) {
      const bool is_count = std::is_same_v<std::remove_cvref_t<decltype(member)>, std::uint64_t>;
      field(key, member, is_count ? flags : flags | kDetail);
    };
    SeriesFigures::Fields(self.lifetime, as_detail);
    field("interval", self.interval, kRequired);
  }

  SeriesFigures lifetime;
  Interval interval;
};

// The events of one series that got no record.
struct LossRecord : SeriesOrigin {
  static constexpr std::string_view kKind = "loss";

  static void Fields(auto& self, auto& field) {
    SeriesOrigin::Fields(self, field);
    field("suppressed", self.suppressed);
    field("dropped", self.dropped);
    field("profile_dropped", self.profile_dropped);
  }

  std::uint64_t suppressed = 0;
  std::uint64_t dropped = 0;
  std::uint64_t profile_dropped = 0;
};

// The late events of one wave that got no record.
struct VictimsRecord : Origin {
  static constexpr std::string_view kKind = "victims";

  static void Fields(auto& self, auto& field) {
    Origin::Fields(self, field);
    field("thread_index", self.thread_index);
    field("resource", self.resource);
    Wave::Fields(self.wave, field);
    field("count", self.count);
    field("max_delay_us", self.max_delay_us);
  }

  std::int64_t thread_index = 0;
  std::int64_t resource = 0;
  Wave wave;
  std::uint64_t count = 0;
  Us max_delay_us;
};

struct MarkRecord : Origin {
  static constexpr std::string_view kKind = "mark";

  static void Fields(auto& self, auto& field) {
    Origin::Fields(self, field);
    field("at_us", self.at_us);
    field("text", self.text);
  }

  std::optional<MonotonicUs> at_us;
  std::string_view text;
};

// A change of a mode or a threshold.
struct ChangeRecord : MarkRecord {
  static constexpr std::string_view kKind = "change";

  static void Fields(auto& self, auto& field) {
    MarkRecord::Fields(self, field);
    field("by", self.by, kDetail);
  }

  std::string_view by;
};

// The counters of dwell::Health. Their names are kHealthNames, in vocabulary.h.
struct HealthCounts {
  static void Fields(auto& self, auto& field) {
    for (std::size_t i = 0; i < kHealthNames.size(); ++i) field(kHealthNames[i], self.counts[i]);
    if constexpr (requires { field.OtherCounts(self.others); }) field.OtherCounts(self.others);
  }

  std::uint64_t operator[](HealthCounter counter) const {
    return counts[static_cast<std::size_t>(counter)];
  }

  std::array<std::uint64_t, kHealthNames.size()> counts{};
  Named<std::uint64_t> others;  // Those that a later version added. Only a reader fills it.
};

struct HealthRecord : Origin {
  static constexpr std::string_view kKind = "health";

  static void Fields(auto& self, auto& field) {
    Origin::Fields(self, field);
    HealthCounts::Fields(self.health, field);
  }

  HealthCounts health;
};

// The event that a thread was in when its process ended.
struct LastEvent : OtherEvent {
  static void Fields(auto& self, auto& field) {
    OtherEvent::Fields(self, field);
    field("tid", self.tid);
    field("bucket", self.bucket, kNullIfEmpty);
    field("tags", self.tags, kOmitEmpty);
    field("request", self.request, kOmitEmpty);
  }

  std::int64_t tid = 0;
  std::string_view bucket;
  Named<std::string_view> tags;
  std::string_view request;  // In words, under `dwell run`.
};

// How a process ended: any under `dwell run`, and one that left its recorder's file behind.
struct ExitRecord : Origin {
  static constexpr std::string_view kKind = "exit";

  static void Fields(auto& self, auto& field) {
    Origin::Fields(self, field);
    field("program", self.program);
    field("how", self.how);
    field("status", self.status, kOmitEmpty);
    field("signal", self.signal, kOmitEmpty);
    field("recovered", self.is_recovered, kOmitEmpty);
    field("open_events", self.open_events);
    field("why", self.why);
    field("dump", self.dump, kOmitEmpty);
  }

  std::string_view program;
  std::string_view how;  // "exited", "killed", "exec" or "unknown".
  std::optional<std::int64_t> status;
  std::optional<std::int64_t> signal;
  std::vector<LastEvent> open_events;  // Their cost is how long they were seen to run.
  std::string_view why;
  bool is_recovered = false;  // Then `time` is its last sign of life.
  std::string_view dump;
};

// A process under `dwell run` that dwell could not see into.
struct UnmeasuredRecord : Origin {
  static constexpr std::string_view kKind = "unmeasured";

  static void Fields(auto& self, auto& field) {
    Origin::Fields(self, field);
    field("program", self.program);
    field("why", self.why);
  }

  std::string_view program;
  std::string_view why;
};

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_RUN_RECORDS_H_
