// Turns the line that a daemon answered with into one of the structs in format/replies.h.

#ifndef DWELL_CLI_LIVE_CLIENT_REPLY_PARSER_H_
#define DWELL_CLI_LIVE_CLIENT_REPLY_PARSER_H_

#include <memory>
#include <optional>
#include <string>

#include "telemetry/format/replies.h"

namespace dwell::live {

// A reply that owns its text.
template <typename Kind>
struct Received : Kind {
  std::shared_ptr<const void> document;  // What the views point into. Copies share it.
};

using Stats = Received<format::StatsReply>;

// For Reply, MetricsReply and StatsReply. Empty if the line is not JSON, lacks a required key or
// has a value of the wrong type. `version` is 0 if the line states none.
template <typename Kind>
std::optional<Received<Kind>> ParseReply(const std::string& line);

}  // namespace dwell::live

#endif  // DWELL_CLI_LIVE_CLIENT_REPLY_PARSER_H_
