// Samples the user registers and the top of the stack of another thread through perf, with no
// signal.

#ifndef DWELL_TELEMETRY_GATHER_STACK_SAMPLER_H_
#define DWELL_TELEMETRY_GATHER_STACK_SAMPLER_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "dwell/pmu/kernel.h"
#include "telemetry/gather/unwinder.h"
#include "telemetry/os/descriptors.h"

namespace dwell::internal {

class StackSampler {
 public:
  // Take must be called once in this many periods.
  static constexpr int kPeriodsKept = 6;

  // The copy is valid during the call.
  using Consumer = std::function<void(std::int64_t monotonic_ns, const Registers& registers,
                                      std::span<const char> stack_copy)>;

  // `period` is of the thread's time on a CPU. An error's message is a short reason for the log,
  // such as "paranoid".
  static absl::StatusOr<std::unique_ptr<StackSampler>> Open(pmu::Kernel& kernel, int tid,
                                                            std::chrono::nanoseconds period);
  StackSampler(const StackSampler&) = delete;
  ~StackSampler();

  // Hands over the samples since the last call. Returns how many found the buffer full.
  std::uint64_t Take(const Consumer& consume);

  bool sees_kernel() const { return sees_kernel_; }

 private:
  StackSampler() = default;

  Descriptor event_;
  std::span<char> pages_;
  bool sees_kernel_ = true;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_GATHER_STACK_SAMPLER_H_
