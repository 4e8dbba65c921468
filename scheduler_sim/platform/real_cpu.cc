#include "scheduler_sim/platform/real_cpu.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <latch>
#include <mutex>
#include <thread>
#include <vector>

#include "scheduler_sim/platform/pinned_here.h"

namespace dwell::sim {
namespace {

using Steady = std::chrono::steady_clock;

constexpr int kHogThreads = 4;
constexpr std::size_t kFreshBytes = 4 << 20;

// Out of line, and seldom in the clock, so that a sampler finds the time under this name.
[[gnu::noinline]] void SpinUntil(Steady::time_point deadline) {
  while (Steady::now() < deadline) {
    for (int i = 0; i < 4096; ++i) asm volatile("");
  }
}

// Out of line, so that the holder of a lock is found under this name.
[[gnu::noinline]] void CompactUntil(Steady::time_point deadline) {
  std::this_thread::sleep_until(deadline);
}

}  // namespace

absl::Status RealCpu::Prepare(const Workload& workload) {
  const bool stops = std::ranges::count(workload.faults, FaultKind::kStop, &FaultSpec::kind) > 0;
  return stops ? stopper_.Open() : absl::OkStatus();
}

int RealCpu::ThreadId() { return gettid(); }

// Work is often a few microseconds, which SpinUntil would overshoot.
void RealCpu::Work(Duration duration) {
  const auto deadline = Steady::now() + duration;
  while (Steady::now() < deadline) {
  }
}

void RealCpu::Spin(Duration duration) { SpinUntil(Steady::now() + duration); }

void RealCpu::Sleep(Duration duration) { std::this_thread::sleep_for(duration); }

void RealCpu::WaitForLock(Duration duration) {
  const auto deadline = Steady::now() + duration;
  std::mutex mutex;
  std::latch taken(1);
  const std::jthread holder([&] {
    pthread_setname_np(pthread_self(), "compactor");
    const std::lock_guard lock(mutex);
    taken.count_down();
    CompactUntil(deadline);
  });
  taken.wait();
  const std::lock_guard lock(mutex);
}

void RealCpu::WaitForPipe(Duration duration) {
  const auto deadline = Steady::now() + duration;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return;  // The fault log shows how long it really took.
  const std::jthread writer([&] {
    std::this_thread::sleep_until(deadline);
    close(ends[1]);
  });
  for (char byte = 0; read(ends[0], &byte, 1) < 0 && errno == EINTR;) {
  }
  close(ends[0]);
}

// A small mapping at a time, so that a long stall takes no more memory than a short one.
void RealCpu::TouchFreshPages(Duration duration) {
  const auto deadline = Steady::now() + duration;
  const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  while (Steady::now() < deadline) {
    void* const pages =
        mmap(nullptr, kFreshBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) continue;
    madvise(pages, kFreshBytes, MADV_NOHUGEPAGE);
    for (std::size_t i = 0; i < kFreshBytes && Steady::now() < deadline; i += page_bytes) {
      static_cast<volatile char*>(pages)[i] = 1;
    }
    munmap(pages, kFreshBytes);
  }
}

void RealCpu::CompeteForCpu(Duration duration) {
  const auto deadline = Steady::now() + duration;
  const PinnedHere pinned;
  std::vector<std::jthread> hogs;
  hogs.reserve(kHogThreads);
  for (int i = 0; i < kHogThreads; ++i) hogs.emplace_back(SpinUntil, deadline);
  // Yielding keeps this thread runnable, so its time counts as waiting for a CPU, not as sleep.
  while (Steady::now() < deadline) sched_yield();
}

}  // namespace dwell::sim
