// What every line of a log has. fields.h explains the form.

#ifndef DWELL_TELEMETRY_FORMAT_ORIGIN_H_
#define DWELL_TELEMETRY_FORMAT_ORIGIN_H_

#include "telemetry/format/fields.h"
#include "telemetry/format/vocabulary.h"

namespace dwell::format {

// The start of a line, which tells a reader what the rest is.
struct Envelope {
  static void Fields(auto& self, auto& field) {
    field("v", self.version);
    field("kind", self.kind);
  }

  std::uint64_t version = kLogVersion;
  std::string_view kind;
};

// One process, from one Start to its Stop.
struct RunIdentity {
  static void Fields(auto& self, auto& field) {
    field("host", self.host);
    field("run", self.run);
    field("pid", self.pid);
  }

  std::string_view host;
  std::string_view run;
  std::int64_t pid = 0;
};

struct Origin : RunIdentity {
  static void Fields(auto& self, auto& field) {
    field("time", self.time, kRequired);
    RunIdentity::Fields(self, field);
  }

  UtcTime time;
};

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_ORIGIN_H_
