// What stays the same from a run's Start to its Stop. Unlike RunState, it refers to things of the
// host's, so it ends with the run.

#ifndef DWELL_TELEMETRY_OBSERVE_RUN_SETUP_H_
#define DWELL_TELEMETRY_OBSERVE_RUN_SETUP_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "dwell/environment.h"
#include "dwell/options.h"
#include "telemetry/clock/tick_clock.h"
#include "telemetry/counters/counter_setup.h"
#include "telemetry/os/allowed_calls.h"
#include "telemetry/os/capabilities.h"
#include "telemetry/os/descriptors.h"
#include "telemetry/os/thread_placement.h"

namespace dwell::internal {

struct RunSetup {
  enum class Place : std::uint8_t {
    kEmbedded,  // The observer is threads of the host.
    kOutside,   // It is a process of its own.
  };

  // Starts the clock, and finds out what this host allows and can count. `options` have been
  // checked.
  static absl::StatusOr<std::unique_ptr<RunSetup>> Make(const Options& options, Place place);

  // Otherwise threads take their own baselines, whatever the settings.
  bool observer_reads_threads() const {
    return options.environment.threads && options.environment.ticks == nullptr;
  }
  const CounterSetup& counters() const { return *counter_setup_; }

  const Options options;
  const Place place;
  Os& os;
  const ProcessIdentity identity;  // Of the observer's process.
  const ThreadPlacement placement;
  const AllowedCalls allowed;
  const CapabilityFollower capabilities;
  const ClockInfo clock;
  // What an operator should be told once: a clock that was not trusted, counters that are missing.
  std::vector<std::string> notices;

 private:
  RunSetup(const Options& given, Place where);

  ListedKernel kernel_;
  std::optional<CounterSetup> counter_setup_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OBSERVE_RUN_SETUP_H_
