// A request on the control socket. docs/control.md describes the protocol.

#ifndef DWELL_TELEMETRY_CONTROL_REQUEST_H_
#define DWELL_TELEMETRY_CONTROL_REQUEST_H_

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "telemetry/format/vocabulary.h"
#include "telemetry/settings/thresholds.h"

namespace dwell::internal {

using format::kProtocolVersion;
inline constexpr std::size_t kMaxRequestBytes = 4096;

struct Request {
  enum class Command : std::uint8_t { kMode, kSet, kReload, kStats, kMetrics, kDump };

  static absl::StatusOr<Request> Parse(std::string_view line);

  Command command{};
  Change change;
  std::optional<std::chrono::nanoseconds> duration;  // Of a mode.
  bool window = false;
  bool bins = false;
  std::string daemon;
  bool keys = false;   // In the metrics.
  std::string reason;  // For a dump.
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_CONTROL_REQUEST_H_
