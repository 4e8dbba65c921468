#include "telemetry/preload/wrapper.h"

#include <dlfcn.h>

#include <cerrno>

namespace dwell::preload {

constinit DWELL_THREAD_LOCAL SampledCalls sampled_calls = {};

void* Next::Find() {
  const int saved_errno = errno;
  // dlvsym alone would pass over a library that replaces the function and has no versions, such as
  // a sanitizer. dlsym alone gives the oldest version before glibc 2.36, and the newest since.
  void* found = dlsym(RTLD_NEXT, name_);
  if (version_ != nullptr && found == dlvsym(RTLD_NEXT, name_, other_version_))
    found = dlvsym(RTLD_NEXT, name_, version_);
  errno = saved_errno;
  function_.store(found, std::memory_order_relaxed);
  return found;
}

}  // namespace dwell::preload
