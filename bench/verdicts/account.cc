#include "bench/verdicts/account.h"

#include <grp.h>
#include <seccomp.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace dwell::bench {

// As a daemon does it, with no exec afterwards: the kernel then hides parts of /proc/self.
absl::Status DropRoot() {
  if (setgroups(0, nullptr) == 0 && setgid(kNobody) == 0 && setuid(kNobody) == 0) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError("cannot become user 65534: " +
                                     std::generic_category().message(errno));
}

// With EPERM, as Docker's default profile does.
absl::Status RefusePerf() {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  int result = filter == nullptr ? -ENOMEM : 0;
  if (result == 0) {
    result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(perf_event_open), 0);
  }
  if (result == 0) result = seccomp_load(filter);
  seccomp_release(filter);
  if (result == 0) return absl::OkStatus();
  return absl::UnavailableError("cannot load a seccomp filter: " +
                                std::generic_category().message(-result));
}

}  // namespace dwell::bench
