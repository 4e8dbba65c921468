// All of dwell for a host. Code that only records can include <dwell/event.h>, which is lighter.
//
// The functions here are safe from any thread. Only Dump and FlushFromSignal are safe in a signal
// handler.

#ifndef DWELL_DWELL_H_
#define DWELL_DWELL_H_

#ifdef DWELL_DISABLE
#pragma GCC system_header  // The empty bodies leave their parameters unused.
#endif

#include <chrono>
#include <string_view>

#include "absl/status/status.h"
#include "dwell/clock.h"
#include "dwell/event.h"
#include "dwell/flow.h"
#include "dwell/internal/linkage.h"
#include "dwell/names.h"
#include "dwell/options.h"
#include "dwell/profile_manager.h"
#include "dwell/slow_record.h"
#include "dwell/snapshot.h"

namespace dwell {

// Starts a run with the defaults, then the file that DWELL_CONFIG names, then the other variables.
// On an error dwell stays off, and recording calls do nothing. The child of a fork is off until it
// calls Start itself.
DWELL_API absl::Status Start() DWELL_IF_DISABLED({});

// Starts a run with exactly these options. Call ApplyVariables first to let operators change them.
DWELL_API absl::Status Start(const Options& options) DWELL_IF_DISABLED({});

// Writes what is pending and a last summary, within `limits.stop_deadline`, and turns dwell off.
// A normal exit calls it too.
DWELL_API void Stop() noexcept DWELL_IF_DISABLED();

// Returns once the log has every record of what has ended, and a summary; or with false after
// `limits.stop_deadline`, or if dwell is not running. A line that could not be written is counted.
DWELL_API bool Flush() noexcept DWELL_IF_DISABLED(false);

// For a signal handler: leaves a last mark, unless `text` is empty, and asks for a flush. Returns
// whether that was done within `wait`.
DWELL_API bool FlushFromSignal(std::string_view text, std::chrono::nanoseconds wait = {}) noexcept
    DWELL_IF_DISABLED(false);

// Asks for a dump of every thread's history, which is taken 100 ms later. It never waits.
DWELL_API void Dump(std::string_view reason = "") noexcept DWELL_IF_DISABLED();

// Does one round of the background work on the calling thread. Only for a run that was started with
// `environment.threads` false.
DWELL_API void Poll() noexcept DWELL_IF_DISABLED();

}  // namespace dwell

#endif  // DWELL_DWELL_H_
