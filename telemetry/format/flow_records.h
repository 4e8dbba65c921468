// The records about flows and keys. fields.h explains their form, and docs/log-format.md what each
// field means.

#ifndef DWELL_TELEMETRY_FORMAT_FLOW_RECORDS_H_
#define DWELL_TELEMETRY_FORMAT_FLOW_RECORDS_H_

#include "telemetry/format/run_records.h"

namespace dwell::format {

struct FlowOrigin : Origin {
  static void Fields(auto& self, auto& field) {
    Origin::Fields(self, field);
    field("flow", self.flow, kRequired);
  }

  std::string_view flow;
};

// The stall that made some flows slow: an event, or else the first of those flows.
struct FlowIncident {
  static void Fields(auto& self, auto& field) {
    field("thread_index", self.thread_index, kOmitEmpty);
    field("seq", self.seq);
    field("took_us", self.took_us);
  }

  std::optional<std::int64_t> thread_index;  // Without it, `seq` is a flow's number.
  std::uint64_t seq = 0;
  Us took_us;
};

struct Stage {
  static void Fields(auto& self, auto& field) {
    field("event", self.event);
    field("thread_index", self.thread_index);
    field("seq", self.seq);
    field("begin_us", self.begin_us, kOmitEmpty);
    field("delay_us", self.delay_us);
    field("cost_us", self.cost_us);
    field("waited_for", self.waited_for, kNullIfEmpty);
    field("tid", self.tid, kOmitEmpty);
    field("thread_name", self.thread_name, kOmitEmpty);
    field("slow", self.is_slow, kOmitEmpty);
    field("behind", self.behind, kOmitEmpty);
    field("downstream", self.is_behind_downstream, kOmitEmpty);
  }

  std::string_view event;  // kInNoBucket for the sum of those that were not kept.
  std::optional<std::int64_t> thread_index;
  std::optional<std::uint64_t> seq;
  std::optional<MonotonicUs> begin_us;  // After its delay.
  Us delay_us;
  Us cost_us;
  std::string_view waited_for;
  std::int64_t tid = 0;
  std::string_view thread_name;
  std::optional<bool> is_slow;               // Its event was slow too.
  std::optional<OtherEvent> behind;          // What held it up during its delay.
  std::optional<bool> is_behind_downstream;  // That ran on the thread of a later stage.
};

// "behind flush #2", or nothing.
inline std::string BehindText(const Stage& stage) {
  if (!stage.behind) return "";
  const std::string name =
      std::string(stage.behind->event) + " #" + std::to_string(stage.behind->seq);
  return stage.is_behind_downstream.value_or(false) ? "while " + name + " stalled downstream"
                                                    : "behind " + name;
}

// The part of a flow that took longest.
struct FlowCause {
  static void Fields(auto& self, auto& field) {
    field("part", self.part);
    field("stage", self.stage, kOmitEmpty);
    field("took_us", self.took_us);
    field("where", self.where);
  }

  std::string_view part;               // One of kFlowPartNames.
  std::optional<std::uint64_t> stage;  // An index into the record's stages.
  Us took_us;
  std::string_view where;  // Such as "queued for route".
};

struct SlowFlowRecord : FlowOrigin {
  static constexpr std::string_view kKind = "slow_flow";

  static void Fields(auto& self, auto& field) {
    FlowOrigin::Fields(self, field);
    field("number", self.number);
    field("tid", self.tid);
    field("begin_us", self.begin_us);
    field("threshold_us", self.threshold_us);
    field("total_us", self.total_us, kRequired);
    field("why", self.why);
    field("stages", self.stages);
    field("tail_us", self.tail_us);
    field("tail_waited_for", self.tail_waited_for, kOmitEmpty);
    field("tags", self.tags);
    field("trace_id", self.trace_id, kOmitEmpty);
    field("parent_span_id", self.parent_span_id, kOmitEmpty);
    field("cause", self.cause);
    field("incident", self.incident, kOmitEmpty);
    field("dump", self.dump, kOmitEmpty);
  }

  std::uint64_t number = 0;  // Among the run's slow flows.
  std::int64_t tid = 0;      // That ended it.
  std::optional<MonotonicUs> begin_us;
  std::optional<Us> threshold_us;
  Us total_us;
  std::string_view why;
  std::vector<Stage> stages;
  Us tail_us;
  std::string_view tail_waited_for;
  Named<std::string_view> tags;
  std::string_view trace_id;
  std::string_view parent_span_id;
  FlowCause cause;
  std::optional<FlowIncident> incident;
  std::string_view dump;
};

// The slow flows of one type that got no record.
struct FlowLossRecord : FlowOrigin {
  static constexpr std::string_view kKind = "flow_loss";

  // Those of the suppressed ones that one stall made slow.
  struct Victims {
    static void Fields(auto& self, auto& field) {
      field("incident", self.incident);
      field("count", self.count);
      field("max_total_us", self.max_total_us);
    }

    FlowIncident incident;
    std::uint64_t count = 0;
    Us max_total_us;
  };

  static void Fields(auto& self, auto& field) {
    FlowOrigin::Fields(self, field);
    field("suppressed", self.suppressed);
    field("dropped", self.dropped);
    field("victims", self.victims, kOmitEmpty);
  }

  std::uint64_t suppressed = 0;
  std::uint64_t dropped = 0;
  std::vector<Victims> victims;
};

struct StageFigures {
  static void Fields(auto& self, auto& field) {
    field("delay_us", self.delay);
    field("cost_us", self.cost);
  }

  Figures delay;
  Figures cost;
};

// One type of flow, over some stretch of time.
struct FlowFigures {
  static void Fields(auto& self, auto& field) {
    field("count", self.count);
    field("slow", self.slow);
    field("unended", self.unended);
    field("total_us", self.total);
    field("stages", self.stages);
    field("waits", self.waits);
    field("tail_us", self.tail);
  }

  std::uint64_t count = 0;
  std::uint64_t slow = 0;
  std::uint64_t unended = 0;
  Figures total;
  Named<StageFigures> stages;
  Named<Figures> waits;
  Figures tail;
};

// It is for the interval from `start` to its time.
struct FlowSummaryRecord : FlowOrigin {
  static constexpr std::string_view kKind = "flow_summary";

  static void Fields(auto& self, auto& field) {
    FlowOrigin::Fields(self, field);
    field("start", self.start, kRequired);
    field("lifetime_count", self.lifetime_count);
    field("lifetime_slow", self.lifetime_slow);
    FlowFigures::Fields(self.interval, field);
  }

  UtcTime start;
  std::uint64_t lifetime_count = 0;
  std::uint64_t lifetime_slow = 0;
  FlowFigures interval;
};

// As dwell::KeyStats.
struct KeyFigures {
  static void Fields(auto& self, auto& field) {
    field("key", self.key, kRequired);
    field("name", self.name);
    field("of_flows", self.of_flows);
    field("count", self.count);
    field("slow", self.slow);
    field("error", self.error);
    field("time_us", self.time_us);
  }

  std::string_view key;
  std::string_view name;
  bool of_flows = false;
  std::uint64_t count = 0;
  std::uint64_t slow = 0;
  std::uint64_t error = 0;
  Figures time_us;
};

struct KeySummaryRecord : Origin {
  static constexpr std::string_view kKind = "key_summary";

  static void Fields(auto& self, auto& field) {
    Origin::Fields(self, field);
    field("start", self.start, kRequired);
    KeyFigures::Fields(self.interval, field);
    field("unlisted_error", self.unlisted_error);
  }

  UtcTime start;
  KeyFigures interval;
  std::uint64_t unlisted_error = 0;  // The error of "(other)" in the same interval.
};

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_FLOW_RECORDS_H_
