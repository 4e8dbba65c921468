// The HTTP server of `dwell serve`. It asks every daemon afresh at each scrape, and keeps no
// connection, so daemons may come and go.

#ifndef DWELL_CLI_LIVE_METRICS_SERVER_H_
#define DWELL_CLI_LIVE_METRICS_SERVER_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "cli/live/client/exchange.h"

namespace dwell::live {

struct Target {
  std::string label;
  Endpoint endpoint;
};

struct ServerOptions {
  std::string host;
  int port = 0;  // 0 for any that is free.
  std::vector<Target> targets;
  bool with_keys = false;
  std::function<void(int port)> on_listening;
  // Told when a daemon stops answering, and when it is back. One call at a time.
  std::function<void(std::string_view)> on_change;
};

// Returns only on a failure.
absl::Status ServeMetrics(const ServerOptions& options);

}  // namespace dwell::live

#endif  // DWELL_CLI_LIVE_METRICS_SERVER_H_
