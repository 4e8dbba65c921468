#include "telemetry/gather/stack_sampler.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include "dwell/pmu/counters.h"

namespace dwell::internal {
namespace {

// The frame pointer, arm64's link register, the stack pointer and the program counter, in order.
#if defined(__aarch64__)
constexpr std::uint64_t kSampledRegisters = std::uint64_t{0xf} << 29;
#elif defined(__x86_64__)
constexpr std::uint64_t kSampledRegisters = std::uint64_t{0x7} << 6;
#else
constexpr std::uint64_t kSampledRegisters = 0;  // The kernel refuses that.
#endif
constexpr std::size_t kSampledRegisterCount = std::popcount(kSampledRegisters);

constexpr std::size_t kLargestRingBytes = 16 * kStackCopyBytes;
constexpr std::size_t kSmallestRingBytes = 4 * kStackCopyBytes;

absl::Status NoSamples(int error) {
  return absl::UnavailableError(std::string(pmu::MissingName(pmu::MissingFromErrno(error))));
}

// A sample is: its header, the time, an ABI and the registers, then the room for the stack, the
// stack, and how much of that is filled.
void HandOver(std::span<const std::uint64_t> sample, const StackSampler::Consumer& consume) {
  constexpr std::size_t kStackAt = 4 + kSampledRegisterCount;
  if (sample.size() <= kStackAt || sample[2] != PERF_SAMPLE_REGS_ABI_64) return;
  const Registers registers{sample[kStackAt - 2], sample[kStackAt - 3], sample[3],
                            kSampledRegisterCount == 4 ? std::optional(sample[4]) : std::nullopt};
  consume(static_cast<std::int64_t>(sample[1]), registers,
          {reinterpret_cast<const char*>(&sample[kStackAt]),
           std::min<std::size_t>(sample.back(), (sample.size() - kStackAt - 1) * 8)});
}

}  // namespace

absl::StatusOr<std::unique_ptr<StackSampler>> StackSampler::Open(pmu::Kernel& kernel, int tid,
                                                                 std::chrono::nanoseconds period) {
  std::unique_ptr<StackSampler> sampler(new StackSampler);
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_TASK_CLOCK;
  attr.sample_period = period.count();
  attr.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr.sample_regs_user = kSampledRegisters;
  attr.sample_stack_user = kStackCopyBytes;
  attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  int fd = kernel.Open(attr, tid, -1);
  if (fd == -EACCES) {
    attr.exclude_kernel = attr.exclude_hv = 1;
    sampler->sees_kernel_ = false;
    fd = kernel.Open(attr, tid, -1);
  }
  if (fd < 0) return NoSamples(-fd);
  sampler->event_ = Descriptor(fd, Purpose::kService);

  // The ring is locked memory, of which a user may have little. One page controls it.
  for (std::size_t ring = kLargestRingBytes; ring >= kSmallestRingBytes; ring /= 2) {
    const std::size_t size = getpagesize() + ring;
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (pages == MAP_FAILED) continue;
    sampler->pages_ = {static_cast<char*>(pages), size};
    return sampler;
  }
  return absl::UnavailableError("no_locked_memory");
}

StackSampler::~StackSampler() {
  if (!pages_.empty()) munmap(pages_.data(), pages_.size());
}

std::uint64_t StackSampler::Take(const Consumer& consume) {
  auto& control = *reinterpret_cast<perf_event_mmap_page*>(pages_.data());
  const std::span ring(reinterpret_cast<const std::uint64_t*>(&pages_[control.data_offset]),
                       control.data_size / 8);
  const std::uint64_t head = __atomic_load_n(&control.data_head, __ATOMIC_ACQUIRE);
  std::uint64_t lost = 0;
  std::vector<std::uint64_t> joined;  // For a record that goes round the end.
  for (std::uint64_t tail = control.data_tail; tail < head;) {
    std::span<const std::uint64_t> record = ring.subspan(tail / 8 % ring.size());
    const auto header = std::bit_cast<perf_event_header>(record[0]);
    if (header.size == 0) break;
    if (record.size() < header.size / 8U) {
      joined.assign(record.begin(), record.end());
      const auto rest = ring.first(header.size / 8U - record.size());
      joined.insert(joined.end(), rest.begin(), rest.end());
      record = joined;
    }
    if (header.type == PERF_RECORD_LOST) lost += record[2];
    if (header.type == PERF_RECORD_SAMPLE) HandOver(record.first(header.size / 8U), consume);
    __atomic_store_n(&control.data_tail, tail += header.size, __ATOMIC_RELEASE);
  }
  return lost;
}

}  // namespace dwell::internal
