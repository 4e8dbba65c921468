// The records about events: slow, event, stuck, stuck_end and backlog. fields.h explains their
// form, and docs/log-format.md what each field means.

#ifndef DWELL_TELEMETRY_FORMAT_EVENT_RECORDS_H_
#define DWELL_TELEMETRY_FORMAT_EVENT_RECORDS_H_

#include "telemetry/format/evidence_records.h"
#include "telemetry/format/fields.h"
#include "telemetry/format/origin.h"
#include "telemetry/format/vocabulary.h"

namespace dwell::format {

// Which event a record is about.
struct EventOrigin : Origin {
  static void Fields(auto& self, auto& field) {
    Origin::Fields(self, field);
    field("tid", self.tid);
    field("thread_index", self.thread_index);
    field("seq", self.seq);
    field("resource", self.resource);
    field("resource_name", self.resource_name, kOmitEmpty);
    field("thread_name", self.thread_name, kOmitEmpty);
    field("event", self.event, kRequired);
    field("begin_us", self.begin_us);
    field("threshold_us", self.threshold_us);
  }

  std::int64_t tid = 0;
  std::int64_t thread_index = 0;
  std::uint64_t seq = 0;
  std::int64_t resource = 0;
  std::string_view event;
  std::optional<MonotonicUs> begin_us;
  std::optional<Us> threshold_us;
  std::string_view resource_name;
  std::string_view thread_name;
};

// Another event of the same thread: a parent, a culprit, or one that ran shortly before.
struct OtherEvent {
  static void Fields(auto& self, auto& field) {
    field("thread_index", self.thread_index, kOmitEmpty);
    field("seq", self.seq);
    field("resource", self.resource, kOmitEmpty);
    field("event", self.event, kOmitEmpty);
    field("begin_us", self.begin_us, kOmitEmpty);
    field("cost_us", self.cost_us, kOmitEmpty);
  }

  std::optional<std::int64_t> thread_index;
  std::uint64_t seq = 0;
  std::optional<std::int64_t> resource;
  std::string_view event;
  std::optional<MonotonicUs> begin_us;
  std::optional<Us> cost_us;
};

// Why an event, or a number of them, was only late. Its fields stand in the record itself.
struct Wave {
  static void Fields(auto& self, auto& field) {
    field("delay_cause", self.cause, kOmitEmpty);
    field("wave", self.first_seq, kOmitEmpty);
    field("wave_us", self.lasted_us, kOmitEmpty);
    field("culprit", self.culprit, kOmitEmpty);
  }

  std::optional<DelayCause> cause;
  std::uint64_t first_seq = 0;
  std::optional<Us> lasted_us;  // How long its cause lasted.
  std::optional<OtherEvent> culprit;
};

struct BucketTime {
  static void Fields(auto& self, auto& field) {
    field("count", self.count);
    field("total_us", self.total_us);
    field("max_us", self.max_us);
    field("caller", self.caller, kOmitEmpty);
    field("file", self.file, kOmitEmpty);
    field("line", self.line, kOmitEmpty);
    field("function", self.function, kOmitEmpty);
    field("label", self.label, kOmitEmpty);
  }

  std::uint64_t count = 0;
  Us total_us;
  Us max_us;
  std::optional<Address> caller;  // A return address, where the source line is unknown.
  std::string_view file;
  std::int64_t line = 0;
  std::string_view function;
  std::string_view label;
};

// What the kernel counted for the event's thread.
struct ThreadTimes {
  static void Fields(auto& self, auto& field) {
    field("cpu_us", self.cpu_us);
    field("user_us", self.user_us, kDetail);
    field("kernel_us", self.kernel_us, kDetail);
    field("runqueue_us", self.runqueue_us);
    field("blocked_us", self.blocked_us, kDetail);
    field("window_us", self.window_us, kDetail);
    field("minor_faults", self.minor_faults, kDetail);
    field("major_faults", self.major_faults, kDetail);
    field("voluntary_switches", self.voluntary_switches, kDetail);
    field("involuntary_switches", self.involuntary_switches, kDetail);
  }

  std::optional<Us> cpu_us;
  std::optional<Us> user_us;
  std::optional<Us> kernel_us;
  std::optional<Us> runqueue_us;
  std::optional<Us> blocked_us;
  std::optional<Us> window_us;
  std::optional<std::uint64_t> minor_faults;
  std::optional<std::uint64_t> major_faults;
  std::optional<std::uint64_t> voluntary_switches;
  std::optional<std::uint64_t> involuntary_switches;
};

// Any event above the profile threshold, in profile mode.
struct ProfileRecord : EventOrigin {
  static constexpr std::string_view kKind = "event";

  static void Fields(auto& self, auto& field) {
    EventOrigin::Fields(self, field);
    field("parent", self.parent, kOmitEmpty);
    field("delay_us", self.delay_us);
    field("cost_us", self.cost_us, kRequired);
    field("buckets", self.buckets);
    field("nested_us", self.nested_us);
    field("other_us", self.other_us);
    field("suspended_us", self.suspended_us, kOmitEmpty);
    field("counts", self.counts, kDetail);
    field("tags", self.tags);
    field("thread", self.thread);
    field("thread_missing", self.thread_missing, kOmitEmpty | kDetail);
    field("pmu", self.counters);
    field("pmu_window_us", self.counters_window_us, kOmitEmpty | kDetail);
    field("pmu_running", self.counter_shares, kOmitEmpty | kDetail);
    field("pmu_missing", self.counters_missing, kDetail);
    field("metrics", self.metrics, kOmitEmpty);
    field("verdict", self.verdict);
    field("worst_bucket", self.worst_bucket, kOmitEmpty);
    field("state", self.state, kOmitEmpty);
    Wave::Fields(self.wave, field);
  }

  std::optional<OtherEvent> parent;
  std::optional<Us> delay_us;
  Us cost_us;
  Named<BucketTime> buckets;
  Us nested_us;
  Us other_us;
  std::optional<Us> suspended_us;  // Part of its buckets.
  Named<std::int64_t> counts;
  Named<std::string_view> tags;
  ThreadTimes thread;
  std::string_view thread_missing;
  Named<std::optional<std::uint64_t>> counters;
  std::optional<Us> counters_window_us;
  Named<double> counter_shares;
  Named<std::string_view> counters_missing;
  Named<std::optional<double>> metrics;
  Verdict verdict = Verdict::kUnknown;
  std::string_view worst_bucket;
  std::string_view state;  // Only where it was written as a HistoryRecord.
  Wave wave;  // For kQueued. Otherwise its cause is that of a delay which dwell itself found.
};

struct VerdictEvidence {
  static void Fields(auto& self, auto& field) {
    field("explained_us", self.explained_us);
    field("paused_us", self.paused_us);
    field("throttled_us", self.throttled_us);
    field("delay_runqueue_us", self.delay_runqueue_us, kOmitEmpty);
  }

  std::optional<Us> explained_us;
  Us paused_us;
  std::optional<Us> throttled_us;
  std::optional<Us> delay_runqueue_us;
};

struct Percentiles {
  static void Fields(auto& self, auto& field) {
    field("p50", self.p50_us);
    field("p99", self.p99_us);
  }

  std::optional<Us> p50_us;
  std::optional<Us> p99_us;
};

// What is usual for the event's type on its resource.
struct Typical {
  static void Fields(auto& self, auto& field) {
    field("count", self.count, kDetail);
    field("delay_us", self.delay, kDetail);
    field("cost_us", self.cost, kDetail);
    field("buckets", self.buckets, kDetail);
    field("metrics", self.metrics, kOmitEmpty);
  }

  std::uint64_t count = 0;
  Percentiles delay;
  Percentiles cost;
  Named<Percentiles> buckets;
  Named<std::optional<double>> metrics;
};

// The stuck records that came before a slow one.
struct StuckBefore {
  static void Fields(auto& self, auto& field) {
    field("records", self.records);
    field("first_age_us", self.first_age_us);
  }

  std::uint64_t records = 0;
  Us first_age_us;
};

// One of the reasons that an event was slow.
struct RankedCause {
  static void Fields(auto& self, auto& field) {
    field("verdict", self.verdict);
    field("took_us", self.took_us);
    field("place", self.place, kNullIfEmpty);
    field("detail", self.detail, kOmitEmpty);
    field("function", self.function, kOmitEmpty);
    field("obstacle", self.obstacle, kOmitEmpty);
    field("on", self.on, kOmitEmpty);
  }

  Verdict verdict = Verdict::kUnknown;
  Us took_us;
  std::string_view place;  // A bucket, or kInNoBucket and its like; empty if it is unknown.
  std::string_view detail;
  std::string_view function;
  std::optional<Obstacle> obstacle;
  std::string_view on;  // The obstacle in words.
};

// A thread other than a slow event's own.
struct NamedThread {
  static void Fields(auto& self, auto& field) {
    field("thread_index", self.thread_index);
    field("tid", self.tid);
    field("pid", self.pid, kOmitEmpty);
    field("thread_name", self.thread_name, kOmitEmpty);
  }

  std::int64_t thread_index = 0;
  std::int64_t tid = 0;
  std::int64_t pid = 0;  // Only if it is in another process.
  std::string_view thread_name;
};

struct OverlappingEvent : OtherEvent {
  static void Fields(auto& self, auto& field) {
    OtherEvent::Fields(self, field);
    field("open", self.is_open, kOmitEmpty);
  }

  bool is_open = false;  // Then its cost is its age.
};

struct BusyThread : NamedThread {
  static void Fields(auto& self, auto& field) {
    NamedThread::Fields(self, field);
    field("count", self.count);
    field("busy_us", self.busy_us);
    field("longest", self.longest);
  }

  std::uint64_t count = 0;
  Us busy_us;
  std::vector<OverlappingEvent> longest;  // By their overlap.
};

// What the other threads did during a slow event's delay and cost. The lists hold the first few.
struct Meanwhile {
  static void Fields(auto& self, auto& field) {
    field("window_us", self.window_us);
    field("covered_us", self.covered_us);
    field("busy", self.busy_count);
    field("idle", self.idle_count);
    field("unknown", self.unknown_count, kOmitEmpty);
    field("busy_threads", self.busy, kOmitEmpty);
    field("idle_threads", self.idle, kOmitEmpty);
  }

  Us window_us;
  Us covered_us;  // The last part of the window, for which every thread's history is whole.
  std::uint64_t busy_count = 0;
  std::uint64_t idle_count = 0;
  std::uint64_t unknown_count = 0;
  std::vector<BusyThread> busy;
  std::vector<NamedThread> idle;
};

// An event that ended above its threshold.
struct SlowRecord : ProfileRecord {
  static constexpr std::string_view kKind = "slow";

  static void Fields(auto& self, auto& field) {
    ProfileRecord::Fields(self, field);
    field("why", self.why);
    field("causes", self.causes, kOmitEmpty);
    field("evidence", self.evidence, kDetail);
    field("typical", self.typical);
    field("recent", self.recent, kDetail);
    field("meanwhile", self.meanwhile, kOmitEmpty | kDetail);
    field("dump", self.dump, kOmitEmpty);
    field("recovered", self.is_recovered, kOmitEmpty);
    field("stuck", self.stuck, kOmitEmpty | kDetail);
    field("ready", self.ready, kOmitEmpty | kDetail);
    field("usual_ready", self.usual_ready, kOmitEmpty | kDetail);
    Gathered::Fields(self.gathered, field);
  }

  // How long the stall lasted: the cost, and any delay that dwell itself found.
  double StallUs() const {
    return cost_us + (verdict != Verdict::kQueued && wave.cause ? delay_us.value_or(0).value : 0);
  }

  std::string_view why;
  std::vector<RankedCause> causes;
  VerdictEvidence evidence;
  Typical typical;
  std::vector<OtherEvent> recent;
  std::optional<Meanwhile> meanwhile;  // Absent if there is no other thread.
  std::string_view dump;
  bool is_recovered = false;  // From the recorder's file, after its process had died.
  std::optional<StuckBefore> stuck;
  std::optional<std::uint64_t> ready;  // Descriptors, as the turn began.
  std::optional<double> usual_ready;
  Gathered gathered;
};

// As `stacks_missing`, it marks a record that was recovered after its process had died.
inline constexpr std::string_view kProcessEnded = "process_ended";

// An event that is still running, far past its threshold.
struct StuckRecord : EventOrigin {
  static constexpr std::string_view kKind = "stuck";

  static void Fields(auto& self, auto& field) {
    EventOrigin::Fields(self, field);
    field("age_us", self.age_us, kRequired);
    field("bucket", self.bucket, kNullIfEmpty);
    field("last_lap", self.last_lap, kNullIfEmpty | kDetail);
    field("tags", self.tags);
    field("why", self.why);
    field("dump", self.dump, kOmitEmpty);
    Gathered::Fields(self.gathered, field);
  }

  // Then it says less than any that was written while its process lived.
  bool is_recovered() const { return gathered.stacks_missing == kProcessEnded; }

  Us age_us;
  std::string_view bucket;
  std::string_view last_lap;
  Named<std::string_view> tags;
  std::string_view why;
  std::string_view dump;
  Gathered gathered;
};

// What became of an event that had a stuck record. The rate limit may take its slow record, but not
// this.
struct StuckEndRecord : EventOrigin {
  static constexpr std::string_view kKind = "stuck_end";
  static constexpr std::string_view kEnded = "ended";
  static constexpr std::string_view kStillStuckAtStop = "stop";

  static void Fields(auto& self, auto& field) {
    EventOrigin::Fields(self, field);
    field("how", self.how, kRequired);
    field("age_us", self.age_us);
  }

  std::string_view how;
  Us age_us;  // When dwell noticed.
};

// A run of short events, in which their loop never caught up. Its identity is that of the first.
struct BacklogRecord : EventOrigin {
  static constexpr std::string_view kKind = "backlog";

  static void Fields(auto& self, auto& field) {
    EventOrigin::Fields(self, field);
    field("length_us", self.length_us, kRequired);
    field("ended", self.ended);
    field("count", self.count);
    field("mean_cost_us", self.mean_cost_us);
    field("usual_cost_us", self.usual_cost_us);
    field("per_second", self.per_second);
    field("usual_per_second", self.usual_per_second);
    field("grew", self.grew, kNullIfEmpty);
    field("suppressed", self.suppressed, kOmitEmpty);
    field("why", self.why);
    field("dump", self.dump, kOmitEmpty);
  }

  Us length_us;
  bool ended = false;
  std::uint64_t count = 0;
  Us mean_cost_us;
  std::optional<Us> usual_cost_us;
  double per_second = 0;
  std::optional<double> usual_per_second;
  std::string_view grew;         // "rate", a bucket, or kInNoBucket; empty if it is unknown.
  std::uint64_t suppressed = 0;  // Short backlogs that the rate limit took, since the last record.
  std::string_view why;
  std::string_view dump;
};

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_EVENT_RECORDS_H_
