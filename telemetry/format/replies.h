// The replies on the control socket. fields.h explains their form, and docs/control.md what each
// field means.

#ifndef DWELL_TELEMETRY_FORMAT_REPLIES_H_
#define DWELL_TELEMETRY_FORMAT_REPLIES_H_

#include "telemetry/format/fields.h"
#include "telemetry/format/flow_records.h"
#include "telemetry/format/run_records.h"

namespace dwell::format {

// Any reply but one to `stats`, which starts in the same way.
struct Reply {
  static void Fields(auto& self, auto& field) {
    field("v", self.version);
    field("ok", self.ok, kRequired);
    field("error", self.error, kOmitEmpty);
    field("message", self.message, kOmitEmpty);
    field("text", self.text, kOmitEmpty);
  }

  std::uint64_t version = kProtocolVersion;
  bool ok = true;
  std::string_view error;
  std::string_view message;
  std::string_view text;  // Of `metrics`.
};

struct MetricsReply : Reply {
  static void Fields(auto& self, auto& field) {
    Reply::Fields(self, field);
    field("run", self.run, kOmitEmpty);
    field("exemplars", self.exemplars, kOmitEmpty);
  }

  std::string_view run;  // Lets a scraper see that two sockets lead to the same figures.
  // By a sample's name and labels, what OpenMetrics would put after its value.
  Named<std::string_view> exemplars;
};

struct LiveSeries : SeriesFigures {
  static void Fields(auto& self, auto& field) {
    field("resource", self.resource);
    field("event", self.event);
    ModeAndThreshold::Fields(self.setting, field);
    SeriesFigures::Fields(self, field);
    field("resource_name", self.resource_name, kOmitEmpty);
  }

  std::int64_t resource = 0;
  std::string_view event;
  ModeAndThreshold setting;
  std::string_view resource_name;
};

struct LiveFlow : FlowFigures {
  static void Fields(auto& self, auto& field) {
    field("flow", self.flow);
    field("threshold_us", self.threshold_us);
    FlowFigures::Fields(self, field);
  }

  std::string_view flow;
  Us threshold_us;
};

struct ListedFlow {
  static void Fields(auto& self, auto& field) {
    field("time", self.time);
    field("flow", self.flow);
    field("number", self.number);
    field("age_us", self.age_us);
    field("total_us", self.total_us);
    field("why", self.why);
  }

  UtcTime time;
  std::string_view flow;
  std::uint64_t number = 0;
  Us age_us;  // Since it began.
  Us total_us;
  std::string_view why;
};

// Which event an entry of a reply is about.
struct LiveEvent {
  static void Fields(auto& self, auto& field) {
    field("resource", self.resource);
    field("event", self.event);
    field("thread_index", self.thread_index);
    field("seq", self.seq);
    field("age_us", self.age_us);
    field("run", self.run, kOmitEmpty);
  }

  std::int64_t resource = 0;
  std::string_view event;
  std::int64_t thread_index = 0;
  std::uint64_t seq = 0;
  Us age_us;             // Since it began.
  std::string_view run;  // Of its own process, in a reply that merges several.
};

struct InFlight : LiveEvent {
  static void Fields(auto& self, auto& field) {
    LiveEvent::Fields(self, field);
    field("tid", self.tid);
    field("threshold_us", self.threshold_us);
    field("bucket", self.bucket, kNullIfEmpty);
    field("thread_name", self.thread_name, kOmitEmpty);
    field("why", self.why, kOmitEmpty);
  }

  std::int64_t tid = 0;
  Us threshold_us;
  std::string_view bucket;
  std::string_view thread_name;
  std::string_view why;  // Of its latest stuck record.
};

struct ListedSlow : LiveEvent {
  static void Fields(auto& self, auto& field) {
    field("time", self.time);
    LiveEvent::Fields(self, field);
    field("delay_us", self.delay_us);
    field("cost_us", self.cost_us);
    field("verdict", self.verdict);
    field("why", self.why);
  }

  UtcTime time;
  std::optional<Us> delay_us;
  Us cost_us;
  Verdict verdict = Verdict::kUnknown;
  std::string_view why;
};

struct LiveHealth : HealthCounts {
  static void Fields(auto& self, auto& field) {
    HealthCounts::Fields(self, field);
    field("memory_bytes", self.memory_bytes);
    field("descriptors", self.descriptors);
  }

  std::uint64_t memory_bytes = 0;
  std::uint64_t descriptors = 0;
};

// One of the processes whose figures a reply of `dwell run` merges.
struct LiveProcess {
  static void Fields(auto& self, auto& field) {
    field("pid", self.pid);
    field("program", self.program);
    field("run", self.run);
    field("count", self.count);
    field("slow", self.slow);
  }

  std::int64_t pid = 0;
  std::string_view program;
  std::string_view run;
  std::uint64_t count = 0;
  std::uint64_t slow = 0;
};

struct StatsReply : Reply, RunIdentity {
  static void Fields(auto& self, auto& field) {
    Reply::Fields(self, field);
    field("mode", self.mode, kRequired);
    field("mode_ends_in_us", self.mode_ends_in_us);
    RunIdentity::Fields(self, field);
    field("program", self.program);
    field("uptime_us", self.uptime_us);
    field("period", self.period);
    field("settings", self.settings, kRequired);
    field("events", self.events, kRequired);
    field("in_flight", self.in_flight);
    field("latest", self.latest);
    field("worst", self.worst);
    field("verdicts", self.verdicts);
    field("health", self.health);
    field("processes", self.processes, kOmitEmpty);
    field("flows", self.flows, kOmitEmpty);
    field("latest_flows", self.latest_flows, kOmitEmpty);
    field("keys", self.keys, kOmitEmpty);
  }

  std::string_view mode;
  std::optional<Us> mode_ends_in_us;
  std::string_view program;
  Us uptime_us;
  std::string_view period;  // "lifetime" or "window".
  Settings settings;
  std::vector<LiveSeries> events;
  std::vector<InFlight> in_flight;
  std::vector<ListedSlow> latest;
  std::vector<ListedSlow> worst;
  Named<std::uint64_t> verdicts;
  LiveHealth health;
  std::vector<LiveProcess> processes;
  std::vector<LiveFlow> flows;
  std::vector<ListedFlow> latest_flows;
  std::vector<KeyFigures> keys;
};

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_REPLIES_H_
