// The requests of the control protocol (docs/control.md). Safe from many threads at once.
//
// Errors, and the messages that changes return, are safe to print.

#ifndef DWELL_CLI_LIVE_CLIENT_REQUESTS_H_
#define DWELL_CLI_LIVE_CLIENT_REQUESTS_H_

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "cli/live/client/exchange.h"
#include "cli/live/client/reply_parser.h"

namespace dwell::live {

struct ModeChange {
  std::string mode;
  std::optional<int> resource;
  std::optional<std::chrono::nanoseconds> lasts;
};

struct ThresholdChange {
  std::chrono::nanoseconds threshold{};
  std::optional<int> resource;
  std::optional<std::string> event;
  std::optional<std::string> flow;
};

struct Metrics {
  std::string text;  // In Prometheus's format.
  std::string run;   // Empty if the daemon doesn't say.
  std::map<std::string, std::string, std::less<>> exemplars;
};

struct StatsQuery {
  bool window = false;
  bool bins = false;
};

absl::StatusOr<std::string> ChangeMode(const Endpoint& daemon, const ModeChange& change);
absl::StatusOr<std::string> ChangeThreshold(const Endpoint& daemon, const ThresholdChange& change);
absl::StatusOr<std::string> ChangeProfileThreshold(const Endpoint& daemon,
                                                   std::chrono::nanoseconds threshold);
absl::StatusOr<std::string> Reload(const Endpoint& daemon);

// Returns the path that the dump will have.
absl::StatusOr<std::string> RequestDump(const Endpoint& daemon, const std::string& reason);

absl::StatusOr<Stats> FetchStats(const Endpoint& daemon, StatsQuery query);
// The whole reply, indented, with any keys that this program doesn't know.
absl::StatusOr<std::string> FetchStatsJson(const Endpoint& daemon, StatsQuery query);
// A `label` goes on every sample, as `daemon`.
absl::StatusOr<Metrics> FetchMetrics(const Endpoint& daemon,
                                     const std::optional<std::string>& label,
                                     bool with_keys = false);

}  // namespace dwell::live

#endif  // DWELL_CLI_LIVE_CLIENT_REQUESTS_H_
