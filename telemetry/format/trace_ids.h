// The OpenTelemetry ids of a record. They follow from its own id, so that an exemplar, and an
// export that is made again, lead to the same trace.

#ifndef DWELL_TELEMETRY_FORMAT_TRACE_IDS_H_
#define DWELL_TELEMETRY_FORMAT_TRACE_IDS_H_

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace dwell::format {

// Sixteen hex digits, and never all zeros. The hash is FNV-1a, since it must never change.
inline std::string SpanIdOf(std::string_view id, std::string_view part = "") {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::string_view text : {part, id}) {
    for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  return fmt::format("{:016x}", hash != 0 ? hash : 1);
}

// For a record that is in no trace of the host's.
inline std::string TraceIdOf(std::string_view id) { return SpanIdOf(id, "trace") + SpanIdOf(id); }

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_TRACE_IDS_H_
