// The parts of a slow or stuck record that the observer gathered while the event ran. fields.h
// explains their form, and docs/log-format.md what each field means.

#ifndef DWELL_TELEMETRY_FORMAT_EVIDENCE_RECORDS_H_
#define DWELL_TELEMETRY_FORMAT_EVIDENCE_RECORDS_H_

#include "telemetry/format/fields.h"
#include "telemetry/format/vocabulary.h"

namespace dwell::format {

struct Wait {
  static void Fields(auto& self, auto& field) {
    field("state", self.state);
    field("syscall", self.syscall, kNullIfEmpty);
    field("wchan", self.wchan, kNullIfEmpty);
    field("address", self.address);
    field("fd", self.fd, kOmitEmpty);
    field("object", self.object, kOmitEmpty);
  }

  std::string_view state;
  std::string_view syscall;
  std::string_view wchan;
  std::optional<Address> address;
  std::optional<std::int64_t> fd;
  std::string_view object;  // The path or the peer of that descriptor.
};

struct SampledStack {
  static void Fields(auto& self, auto& field) {
    field("count", self.count);
    field("waiting", self.is_waiting, kOmitEmpty);
    field("frames", self.frames);
  }

  std::uint64_t count = 0;
  std::optional<bool> is_waiting;  // The thread slept there, for about `count` periods.
  std::vector<Address> frames;     // Innermost first.
};

struct Stacks {
  static void Fields(auto& self, auto& field) {
    field("period_us", self.period_us, kDetail);
    field("samples", self.samples);
    field("lost", self.lost, kDetail);
  }

  Us period_us;
  std::vector<SampledStack> samples;
  std::uint64_t lost = 0;
};

// The host's own code that held most of some time, or that made a blocking call.
struct Code {
  static void Fields(auto& self, auto& field) {
    field("path", self.path);
    field("file", self.file, kOmitEmpty);
    field("line", self.line, kOmitEmpty);
  }

  std::vector<std::string_view> path;  // That function, and then its callers.
  std::string_view file;
  std::int64_t line = 0;
};

// The event that another thread had open.
struct OpenEventName {
  static void Fields(auto& self, auto& field) {
    field("thread_index", self.thread_index);
    field("seq", self.seq);
    field("event", self.event);
  }

  std::int64_t thread_index = 0;
  std::uint64_t seq = 0;
  std::string_view event;
};

// What another thread, or another process, was doing.
struct OtherThread {
  static void Fields(auto& self, auto& field) {
    field("pid", self.pid, kOmitEmpty);
    field("tid", self.tid, kOmitEmpty);
    field("name", self.name);
    field("doing", self.doing, kOmitEmpty | kDetail);
    field("open", self.open, kOmitEmpty | kDetail);
    field("code", self.code, kOmitEmpty | kDetail);
    field("frames", self.frames, kOmitEmpty | kDetail);
  }

  std::int64_t pid = 0;  // 0 in the record's own process.
  std::int64_t tid = 0;
  std::string_view name;
  std::string_view doing;
  std::optional<OpenEventName> open;
  std::optional<Code> code;
  std::vector<Address> frames;
};

struct Lock {
  static void Fields(auto& self, auto& field) {
    field("lock", self.lock);
    field("holder", self.holder);
  }

  Obstacle lock = Obstacle::kUnknown;
  std::optional<OtherThread> holder;
};

// Threads or processes of one name that had the CPU.
struct Competitor {
  static void Fields(auto& self, auto& field) {
    field("name", self.name);
    field("pid", self.pid, kOmitEmpty);
    field("count", self.count);
    field("share", self.share);
  }

  std::string_view name;
  std::int64_t pid = 0;  // 0 for threads of the record's own process.
  std::uint64_t count = 0;
  double share = 0;
};

// What a turn under `dwell run` was serving for most of its time.
struct Request {
  static void Fields(auto& self, auto& field) {
    field("client", self.client, kNullIfEmpty);
    field("protocol", self.protocol, kOmitEmpty | kDetail);
    field("commands", self.commands, kOmitEmpty);
    field("more", self.has_more, kOmitEmpty | kDetail);
    field("target", self.target, kOmitEmpty | kDetail);
    field("unknown", self.why_unknown, kOmitEmpty | kDetail);
  }

  std::string_view client;
  std::string_view protocol;
  Named<std::uint64_t> commands;
  std::optional<bool> has_more;  // The pipeline went on past what was copied.
  std::string_view target;
  std::string_view why_unknown;
};

// Its fields stand in the record itself.
struct Gathered {
  static void Fields(auto& self, auto& field) {
    field("request", self.request, kOmitEmpty);
    field("code", self.code, kOmitEmpty);
    field("wait", self.wait, kOmitEmpty | kDetail);
    field("locks", self.locks, kOmitEmpty);
    field("deadlock", self.is_deadlock, kOmitEmpty);
    field("others", self.others, kOmitEmpty | kDetail);
    field("competitors", self.competitors, kOmitEmpty | kDetail);
    field("stacks", self.stacks, kOmitEmpty);
    field("stacks_missing", self.stacks_missing, kOmitEmpty);
    field("evidence_missing", self.missing, kOmitEmpty | kDetail);
  }

  std::optional<Request> request;
  std::optional<Code> code;  // Of the leading cause.
  std::optional<Wait> wait;
  std::vector<Lock>
      locks;  // The one that it waited for, then the one that its holder did, and so on.
  std::optional<bool> is_deadlock;
  std::vector<OtherThread> others;
  std::vector<Competitor> competitors;
  std::optional<Stacks> stacks;
  std::string_view stacks_missing;
  Named<std::string_view> missing;  // By gatherer, why it gave nothing.
};

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_EVIDENCE_RECORDS_H_
