// The rights that a daemon may find itself with.

#ifndef DWELL_BENCH_VERDICTS_ACCOUNT_H_
#define DWELL_BENCH_VERDICTS_ACCOUNT_H_

#include <sys/types.h>

#include "absl/status/status.h"

namespace dwell::bench {

inline constexpr uid_t kNobody = 65534;

// Each holds for the rest of the process. Call them while it has one thread.
absl::Status DropRoot();
absl::Status RefusePerf();

}  // namespace dwell::bench

#endif  // DWELL_BENCH_VERDICTS_ACCOUNT_H_
