#ifndef DWELL_TELEMETRY_OS_KEEP_ERRNO_H_
#define DWELL_TELEMETRY_OS_KEEP_ERRNO_H_

#include <cerrno>

namespace dwell::internal {

// Puts errno back, for code that makes system calls on a host's thread.
class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OS_KEEP_ERRNO_H_
