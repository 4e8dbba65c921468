// Dumps of the history. fields.h explains the form of these structs, and docs/recorder.md the file.
//
// A dump is one line of JSON, a DumpHead, and then the events of each thread that it lists, packed
// by dump_coding.h.

#ifndef DWELL_TELEMETRY_FORMAT_DUMP_RECORDS_H_
#define DWELL_TELEMETRY_FORMAT_DUMP_RECORDS_H_

#include "telemetry/format/event_records.h"

namespace dwell::format {

inline constexpr std::uint64_t kDumpVersion = 1;
inline constexpr std::string_view kDumpExtension = ".dump";

// The line in the log that tells of a dump. Its `time` is the end of the stretch.
struct DumpRecord : Origin {
  static constexpr std::string_view kKind = "dump";
  static constexpr std::string_view kForStuck = "stuck";
  static constexpr std::string_view kForIncident = "incident";
  static constexpr std::string_view kForRequest = "request";
  static constexpr std::string_view kForExit = "exit";

  static void Fields(auto& self, auto& field) {
    Origin::Fields(self, field);
    field("file", self.file, kOmitEmpty);
    field("trigger", self.trigger);
    field("reason", self.reason, kOmitEmpty);
    field("start", self.start, kRequired);
    field("from_us", self.from_us);
    field("to_us", self.to_us);
    field("count", self.count);
    field("error", self.error, kOmitEmpty);
  }

  std::string_view file;  // A name beside the log, or else a whole path.
  std::string_view trigger;
  std::string_view reason;
  UtcTime start;
  MonotonicUs from_us;  // From here on, no thread's event is missing.
  MonotonicUs to_us;
  std::uint64_t count = 0;
  std::string_view error;  // Why the file could not be written.
};

// What a number of events have in common.
struct DumpedType {
  // The values of `state`, which is empty for an event that ran from its begin to its end.
  static constexpr std::string_view kOpen = "open";
  static constexpr std::string_view kHandedIn = "handed_in";
  static constexpr std::string_view kOneRun = "one_run";
  static constexpr std::string_view kLeftOpen = "left_open";

  static void Fields(auto& self, auto& field) {
    field("resource", self.resource);
    field("resource_name", self.resource_name, kOmitEmpty);
    field("event", self.event, kRequired);
    field("flow_type", self.flow_type, kOmitEmpty);
    field("state", self.state, kOmitEmpty);
  }

  std::int64_t resource = 0;
  std::string_view resource_name;
  std::string_view event;
  std::string_view flow_type;
  std::string_view state;
};

struct DumpedThread : NamedThread {
  static void Fields(auto& self, auto& field) {
    NamedThread::Fields(self, field);
    field("run", self.run);
    field("from_us", self.from_us);
    field("count", self.count, kRequired);
  }

  std::string_view run;
  MonotonicUs from_us;
  std::uint64_t count = 0;
};

struct DumpedMark {
  static void Fields(auto& self, auto& field) {
    field("at_us", self.at_us);
    field("text", self.text);
  }

  MonotonicUs at_us;
  std::string_view text;
};

struct DumpHead : DumpRecord {
  static void Fields(auto& self, auto& field) {
    field("dump_version", self.version, kRequired);
    DumpRecord::Fields(self, field);
    field("types", self.types);
    field("threads", self.threads);
    field("marks", self.marks);
  }

  std::uint64_t version = kDumpVersion;
  std::vector<DumpedType> types;
  std::vector<DumpedThread> threads;
  std::vector<DumpedMark> marks;
};

// One event of a dump, as `dwell recover` prints it. A reader takes it for a ProfileRecord.
struct HistoryRecord : EventOrigin {
  static constexpr std::string_view kKind = ProfileRecord::kKind;

  static void Fields(auto& self, auto& field) {
    EventOrigin::Fields(self, field);
    field("delay_us", self.delay_us);
    field("cost_us", self.cost_us);
    field("flow_type", self.flow_type, kOmitEmpty);
    field("state", self.state, kOmitEmpty);
  }

  std::optional<Us> delay_us;
  Us cost_us;
  std::string_view flow_type;
  std::string_view state;
};

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_DUMP_RECORDS_H_
