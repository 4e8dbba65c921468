#ifndef DWELL_TELEMETRY_SYMBOLS_SOURCE_FRAME_H_
#define DWELL_TELEMETRY_SYMBOLS_SOURCE_FRAME_H_

#include <cstdint>
#include <string>

namespace dwell::symbols {

struct SourceFrame {
  bool operator==(const SourceFrame&) const = default;

  std::string function;
  std::string file;  // Empty without debug information.
  std::int64_t line = 0;
  std::string module;  // The name of its program or library, where that is wanted.
};

}  // namespace dwell::symbols

#endif  // DWELL_TELEMETRY_SYMBOLS_SOURCE_FRAME_H_
