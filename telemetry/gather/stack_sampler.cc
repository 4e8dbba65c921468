#include "telemetry/gather/stack_sampler.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <ctime>

#include "dwell/pmu/counters.h"

namespace dwell::internal {
namespace {

// One page of control, then room for 150 ms of the deepest stacks.
std::size_t SamplerBytes() { return getpagesize() + std::max(65536, getpagesize()); }

absl::Status NoSamples(int error) {
  return absl::UnavailableError(std::string(pmu::MissingName(pmu::MissingFromErrno(error))));
}

}  // namespace

absl::StatusOr<std::unique_ptr<StackSampler>> StackSampler::Open(pmu::Kernel& kernel, int tid) {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_TASK_CLOCK;
  attr.sample_period = std::chrono::nanoseconds(kPeriod).count();
  attr.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
  attr.sample_max_stack = kMaxFrames;
  attr.exclude_callchain_kernel = 1;
  attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  int fd = kernel.Open(attr, tid, -1);
  if (fd == -EACCES) {
    attr.exclude_kernel = attr.exclude_hv = 1;  // Time in the kernel then yields no samples.
    fd = kernel.Open(attr, tid, -1);
  }
  if (fd < 0) return NoSamples(-fd);
  Descriptor event(fd, Purpose::kService);
  void* pages = mmap(nullptr, SamplerBytes(), PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
  if (pages == MAP_FAILED) return absl::UnavailableError("no_locked_memory");
  return std::unique_ptr<StackSampler>(new StackSampler(std::move(event), pages));
}

StackSampler::~StackSampler() { munmap(pages_, SamplerBytes()); }

std::vector<StackSample> StackSampler::Take(std::uint64_t& lost) {
  auto& control = *static_cast<perf_event_mmap_page*>(pages_);
  const auto* words = static_cast<const std::uint64_t*>(pages_) + control.data_offset / 8;
  const std::uint64_t head = __atomic_load_n(&control.data_head, __ATOMIC_ACQUIRE);
  std::vector<StackSample> samples;
  for (std::uint64_t tail = control.data_tail; tail < head;) {
    const auto word = [&](std::uint64_t i) {
      return words[(tail / 8 + i) % (control.data_size / 8)];
    };
    const auto header = std::bit_cast<perf_event_header>(word(0));
    if (header.size == 0) break;
    if (header.type == PERF_RECORD_LOST) lost += word(2);
    if (header.type == PERF_RECORD_SAMPLE) {  // The time, a count, then that many addresses.
      StackSample sample{.monotonic_ns = static_cast<std::int64_t>(word(1))};
      for (std::uint64_t i = 3; i < header.size / 8U; ++i) {
        if (word(i) < PERF_CONTEXT_MAX) sample.stack.push_back(word(i));
      }
      if (!sample.stack.empty()) samples.push_back(std::move(sample));
    }
    tail += header.size;
  }
  __atomic_store_n(&control.data_tail, head, __ATOMIC_RELEASE);
  return samples;
}

}  // namespace dwell::internal
