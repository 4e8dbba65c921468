// Turns the segment that a dead process left behind into records. It trusts none of it.

#ifndef DWELL_TELEMETRY_RECOVERY_RECOVERY_H_
#define DWELL_TELEMETRY_RECOVERY_RECOVERY_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "dwell/internal/last_moments.h"

namespace dwell::internal {

struct RecoveryOptions {
  // Gives the name that the records call the dump by. Without it they name none.
  std::function<std::string(std::string_view run)> name_dump;
  std::size_t most_dump_bytes = SIZE_MAX;
};

// Whether a file that starts so is a segment of any version.
bool StartsAsSegment(std::span<const char> bytes);

// `bytes` are aligned to 64, and are changed. NotFound if they hold no run that was cut short.
absl::StatusOr<LastMoments> Recover(std::span<char> bytes, const RecoveryOptions& options);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECOVERY_RECOVERY_H_
