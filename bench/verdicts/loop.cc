// An event loop that stalls as it is told to. It is built twice: with dwell in it, and without.
//
// Each line of its input is a sim::FaultKind as a number, a length in nanoseconds, and 1 if it is
// to follow the last in the same turn. With an argument, a spin lasts until the thread has been
// held back for that length. At its end
// it writes a line for each stall: its thread's id, and its begin and end on the monotonic clock.

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <random>

#include "bench/verdicts/stalls.h"
#include "dwell/dwell.h"
#include "scheduler_sim/platform/real_cpu.h"

namespace dwell::bench {
namespace {

using namespace std::chrono_literals;

sim::Duration MonotonicNow() { return std::chrono::steady_clock::now().time_since_epoch(); }

const EventType kTurn = RegisterEvent("turn");

// Beside CPU hogs, work takes longer than its CPU time.
void UseCpuTime(sim::Duration time, const auto& work) {
  const auto used = [] {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
  };
  for (const auto until = used() + time; used() < until;) work(2ms);
}

void SpinUntilHeldBack(sim::Duration time) {
  sim::Duration last = MonotonicNow();
  for (sim::Duration now = last; now - last < time; now = MonotonicNow()) last = now;
}

void Stall(sim::Cpu& cpu, const sim::FaultSpec& fault, bool has_quota) {
  const std::string_view call = StallKindOf(fault.kind).call;
  std::optional<Cost> cost;
  if (!call.empty()) cost.emplace(RegisterBucket(call));
  switch (fault.kind) {
    case sim::FaultKind::kSpin:
      if (has_quota) return SpinUntilHeldBack(fault.duration);
      return UseCpuTime(fault.duration, [&](sim::Duration time) { cpu.Spin(time); });
    case sim::FaultKind::kSleep:
      return cpu.Sleep(fault.duration);
    case sim::FaultKind::kLock:
      return cpu.WaitForLock(fault.duration);
    case sim::FaultKind::kPipe:
      return cpu.WaitForPipe(fault.duration);
    case sim::FaultKind::kPages:
      return UseCpuTime(fault.duration, [&](sim::Duration time) { cpu.TouchFreshPages(time); });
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
      const Event turn(ProfileManager::Get(0), kTurn);
      cpu.Work(20us);
    }
    return true;
  }

  // With nothing waiting, a thread that blocks on a pipe would be idle.
  void LetRequestArrive() const {
    const itimerspec due{.it_interval = {}, .it_value = {0, 1}};
    timerfd_settime(timer_, 0, &due, nullptr);
  }

 private:
  const int epoll_ = epoll_create1(0);
  const int timer_ = timerfd_create(CLOCK_MONOTONIC, 0);
  std::minstd_rand random_;
  std::exponential_distribution<> gaps_;
};

bool StallAsTold(bool has_quota) {
  sim::Workload workload;
  std::vector<std::vector<sim::FaultSpec>> turns;
  int kind = 0;
  bool follows = false;
  for (long length_ns = 0; std::cin >> kind >> length_ns >> follows;) {
    workload.faults.push_back(
        {.kind = static_cast<sim::FaultKind>(kind), .duration = sim::Duration(length_ns)});
    (follows && !turns.empty() ? turns.back() : turns.emplace_back())
        .push_back(workload.faults.back());
  }
  sim::RealCpu cpu;
  Loop loop;
  if (!cpu.Prepare(workload).ok() || !Start().ok() || !loop.Serve(cpu, 200ms, 500us)) return false;
  std::string journal;
  bool busy = false;
  for (const std::vector<sim::FaultSpec>& faults : turns) {
    // Another process sees a running thread's CPU time late, so a busy loop is the harder case.
    busy = !busy;
    if (!loop.Serve(cpu, 50ms, busy ? 20us : 500us)) return false;
    const Event turn(ProfileManager::Get(0), kTurn);
    loop.LetRequestArrive();
    for (const sim::FaultSpec& fault : faults) {
      const sim::Duration begin = MonotonicNow();
      Stall(cpu, fault, has_quota);
      const sim::Duration end = MonotonicNow();
      journal += std::to_string(cpu.ThreadId()) + " " + std::to_string(begin / 1ns) + " " +
                 std::to_string(end / 1ns) + "\n";
    }
  }
  return loop.Serve(cpu, 50ms, 500us) && std::cout << journal << std::flush;
}

}  // namespace
}  // namespace dwell::bench

int main(int argc, char** argv) {
  if (dwell::bench::StallAsTold(/*has_quota=*/argc > 1)) return 0;
  std::perror(argv[0]);
  return 1;
}
