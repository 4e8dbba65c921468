// An event loop that knows nothing of dwell, and stalls as it is told to.
//
// Each line of its input is a sim::FaultKind as a number, and a length in nanoseconds. At its end
// it writes a line for each stall: its thread's id, and its begin and end on the monotonic clock.

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <random>

#include "scheduler_sim/platform/real_cpu.h"

namespace dwell::bench {
namespace {

using namespace std::chrono_literals;

sim::Duration MonotonicNow() { return std::chrono::steady_clock::now().time_since_epoch(); }

void Stall(sim::Cpu& cpu, const sim::FaultSpec& fault) {
  switch (fault.kind) {
    case sim::FaultKind::kSpin:
      return cpu.Spin(fault.duration);
    case sim::FaultKind::kSleep:
      return cpu.Sleep(fault.duration);
    case sim::FaultKind::kLock:
      return cpu.WaitForLock(fault.duration);
    case sim::FaultKind::kPipe:
      return cpu.WaitForPipe(fault.duration);
    case sim::FaultKind::kPages:
      return cpu.TouchFreshPages(fault.duration);
    case sim::FaultKind::kHog:
      return cpu.CompeteForCpu(fault.duration);
    case sim::FaultKind::kStop:
      return cpu.StopProcess(fault.duration);
    default:
      return;
  }
}

// Requests arrive as a Poisson stream, through a timer.
class Loop {
 public:
  Loop() {
    epoll_event event{.events = EPOLLIN, .data = {}};
    epoll_ctl(epoll_, EPOLL_CTL_ADD, timer_, &event);
  }

  // It returns within a turn. False if a call failed.
  bool Serve(sim::Cpu& cpu, sim::Duration time, sim::Duration mean_gap) {
    sim::Duration next = MonotonicNow();
    for (const sim::Duration until = next + time; MonotonicNow() < until;) {
      next += std::chrono::duration_cast<sim::Duration>(mean_gap * gaps_(random_));
      const itimerspec due{.it_interval = {}, .it_value = {next / 1s, next % 1s / 1ns}};
      epoll_event event{};
      std::uint64_t expiries = 0;
      if (timerfd_settime(timer_, TFD_TIMER_ABSTIME, &due, nullptr) != 0 ||
          epoll_wait(epoll_, &event, 1, -1) != 1 || read(timer_, &expiries, sizeof expiries) < 0) {
        return false;
      }
      cpu.Work(20us);
    }
    return true;
  }

 private:
  const int epoll_ = epoll_create1(0);
  const int timer_ = timerfd_create(CLOCK_MONOTONIC, 0);
  std::minstd_rand random_;
  std::exponential_distribution<> gaps_;
};

bool StallAsTold() {
  sim::Workload workload;
  int kind = 0;
  for (long length_ns = 0; std::cin >> kind >> length_ns;) {
    workload.faults.push_back(
        {.kind = static_cast<sim::FaultKind>(kind), .duration = sim::Duration(length_ns)});
  }
  sim::RealCpu cpu;
  Loop loop;
  if (!cpu.Prepare(workload).ok() || !loop.Serve(cpu, 200ms, 500us)) return false;
  std::string journal;
  bool busy = false;
  for (const sim::FaultSpec& fault : workload.faults) {
    // Another process sees a running thread's CPU time late, so a busy loop is the harder case.
    busy = !busy;
    if (!loop.Serve(cpu, 50ms, busy ? 20us : 500us)) return false;
    const sim::Duration begin = MonotonicNow();
    Stall(cpu, fault);
    const sim::Duration end = MonotonicNow();
    journal += std::to_string(cpu.ThreadId()) + " " + std::to_string(begin / 1ns) + " " +
               std::to_string(end / 1ns) + "\n";
  }
  return loop.Serve(cpu, 50ms, 500us) && std::cout << journal << std::flush;
}

}  // namespace
}  // namespace dwell::bench

int main() {
  if (dwell::bench::StallAsTold()) return 0;
  std::perror("dwell-bench-plain-loop");
  return 1;
}
