// The names of compiled code that Node and the JVM list in /tmp/perf-PID.map. For one thread.

#ifndef DWELL_TELEMETRY_SYMBOLS_PERF_MAP_H_
#define DWELL_TELEMETRY_SYMBOLS_PERF_MAP_H_

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace dwell::symbols {

class PerfMap {
 public:
  // Takes what has been added to the file since the last call. Anyone can write in /tmp, so with
  // an `owner` the file must be that user's.
  void Follow(const std::string& path, std::optional<uid_t> owner);

  // Empty if none holds the address.
  std::string NameAt(std::uint64_t address) const;

 private:
  static constexpr std::size_t kMostNames = 100'000;

  void AddLine(std::string_view line);

  std::map<std::uint64_t, std::pair<std::uint64_t, std::string>> by_start_;  // With its size.
  off_t read_bytes_ = 0;
  std::int64_t changed_at_ns_ = 0;
};

}  // namespace dwell::symbols

#endif  // DWELL_TELEMETRY_SYMBOLS_PERF_MAP_H_
