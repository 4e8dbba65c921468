#include "telemetry/observe/run_setup.h"

#include <fmt/core.h>

#include "telemetry/os/real_os.h"
#include "telemetry/state/run_state.h"
#include "telemetry/symbols/libdw.h"

namespace dwell::internal {
namespace {

std::vector<DoubtfulCall> CallsNeeded(const Options& options, RunSetup::Place place,
                                      const ThreadPlacement& placement) {
  std::vector<DoubtfulCall> calls;
  if (options.environment.threads) calls = placement.CallsNeeded();
  if (options.pmu.enabled) calls.push_back(DoubtfulCall::kPerfEventOpen);
  calls.push_back(DoubtfulCall::kProcessVmReadv);
  if (place == RunSetup::Place::kOutside) {
    calls.insert(calls.end(), {DoubtfulCall::kPidfdOpen, DoubtfulCall::kPidfdGetfd});
    return calls;
  }
  if (options.environment.threads) calls.push_back(DoubtfulCall::kCloseRange);
  if (options.environment.threads && HasCapabilities()) calls.push_back(DoubtfulCall::kCapset);
  return calls;
}

}  // namespace

RunSetup::RunSetup(const Options& given, Place where)
    : options(given),
      place(where),
      os(options.environment.os != nullptr ? *options.environment.os : RealOs()),
      identity(os.Identity()),
      placement(ThreadPlacement::ForChildrenOfCaller()),
      allowed(AllowedCalls::Try(CallsNeeded(options, place, placement))),
      capabilities(allowed.Allows(DoubtfulCall::kCapset)),
      clock(StartClock(options.clock == ClockChoice::kMonotonic, options.environment.ticks, os)),
      // A test's own kernel makes no system call for a filter to refuse.
      kernel_(os.PerfKernel(), allowed.Allows(DoubtfulCall::kPerfEventOpen) ||
                                   &os.PerfKernel() != &pmu::Kernel::Real()) {}

absl::StatusOr<std::unique_ptr<RunSetup>> RunSetup::Make(const Options& options, Place place) {
  SetDescriptorBudget(DescriptorBudget(options.limits.descriptors));
  std::unique_ptr<RunSetup> setup(new RunSetup(options, place));
  absl::StatusOr<CounterSetup> counters = CounterSetup::Make(options.pmu, setup->kernel_);
  if (!counters.ok())
    return absl::InvalidArgumentError("options.pmu: " + std::string(counters.status().message()));
  setup->counter_setup_.emplace(*std::move(counters));

  std::vector<std::string>& notices = setup->notices;
  if (!setup->clock.fallback_reason.empty())
    notices.push_back("timing with CLOCK_MONOTONIC, since " + setup->clock.fallback_reason);
  notices.push_back(setup->allowed.Notice());
  // Now, since the host may soon change its root or its filter.
  if (options.environment.threads && symbols::Libdw::Get() == nullptr) {
    notices.emplace_back(
        "libdw.so.1 (elfutils) is not installed, so stacks need frame pointers and records name no "
        "function");
  }
  // A refusal of perf itself has just been told.
  if (setup->kernel_.may_open()) notices.push_back(setup->counters().plan().Notice());
  if (const pmu::Selection* metrics = setup->counters().metrics()) {
    notices.insert(notices.end(), metrics->notices().begin(), metrics->notices().end());
  }
  const std::uint64_t wanted = options.recorder.bytes;
  if (const std::size_t bytes = MemoryShares(options.limits.memory_bytes).HistoryBytes(wanted);
      bytes < wanted && wanted != Options::Recorder().bytes) {
    notices.push_back(fmt::format(
        "the history gets {} KiB, less than recorder.size; raise limits.memory", bytes >> 10));
  }
  std::erase(notices, "");
  return setup;
}

}  // namespace dwell::internal
