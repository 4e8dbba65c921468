#ifndef DWELL_TELEMETRY_OS_REAL_OS_H_
#define DWELL_TELEMETRY_OS_REAL_OS_H_

#include <cerrno>
#include <cstdint>
#include <ctime>
#include <string>

#include "dwell/environment.h"
#include "telemetry/os/keep_errno.h"

namespace dwell::internal {

Os& RealOs() noexcept;

inline std::int64_t ReadClockNs(clockid_t clock) noexcept {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

// Empty without /proc.
std::string ExecutablePath();

// The caller's descriptor that a path such as /dev/stdout stands for.
std::optional<int> DescriptorNamedBy(std::string_view path) noexcept;

// For a path that must outlast a change of directory. Unchanged if that cannot be found.
std::string AbsolutePath(const std::string& path);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OS_REAL_OS_H_
