// Samples the user stacks of another thread through perf, with no signal.
//
// The kernel walks frame pointers. Without them the innermost address is still right, and the rest
// of the stack is short or wrong.

#ifndef DWELL_TELEMETRY_GATHER_STACK_SAMPLER_H_
#define DWELL_TELEMETRY_GATHER_STACK_SAMPLER_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "dwell/pmu/kernel.h"
#include "telemetry/os/descriptors.h"

namespace dwell::internal {

using Stack = std::vector<std::uint64_t>;  // Innermost first.

struct StackSample {
  std::int64_t monotonic_ns = 0;
  Stack stack;
};

class StackSampler {
 public:
  static constexpr std::chrono::microseconds kPeriod{1000};  // Of the thread's time on a CPU.
  static constexpr std::uint16_t kMaxFrames = 48;

  // An error's message is a short reason for the log, such as "paranoid".
  static absl::StatusOr<std::unique_ptr<StackSampler>> Open(pmu::Kernel& kernel, int tid);

  StackSampler(const StackSampler&) = delete;
  ~StackSampler();

  // The samples since the last call. Adds those that found the buffer full to `lost`.
  std::vector<StackSample> Take(std::uint64_t& lost);

 private:
  StackSampler(Descriptor event, void* pages) : event_(std::move(event)), pages_(pages) {}

  Descriptor event_;
  void* pages_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_STACK_SAMPLER_H_
