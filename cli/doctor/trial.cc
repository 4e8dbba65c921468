#include "cli/doctor/trial.h"

#include <linux/perf_event.h>
#include <spdlog/sinks/ostream_sink.h>
#include <sys/socket.h>
#include <unistd.h>

#include <fstream>
#include <latch>
#include <mutex>
#include <sstream>
#include <thread>

#include "dwell/dwell.h"
#include "dwell/pmu/event.h"
#include "review/read/line_parser.h"

namespace dwell::doctor {
namespace {

// Its holder is blocked on a socket meanwhile.
void WaitForLock(std::chrono::milliseconds length) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
  const timeval limit{0, std::chrono::microseconds(length).count()};
  setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  std::mutex mutex;
  std::latch taken(1);
  std::thread holder([&] {
    const std::lock_guard lock(mutex);
    taken.count_down();
    char byte = 0;
    recv(ends[0], &byte, 1, 0);
  });
  taken.wait();
  {
    const Event event(ProfileManager::Get(0), RegisterEvent("lock"));
    const std::lock_guard lock(mutex);
  }
  holder.join();
  for (const int end : ends) close(end);
}

// The log of one run with three stalls.
absl::StatusOr<std::string> ProvokeStalls(std::chrono::milliseconds length) {
  // A reporter that misses Stop's deadline keeps the sink, so the sink owns its stream.
  struct Capture {
    std::ostringstream text;
    spdlog::sinks::ostream_sink_mt sink{text};
  };
  const auto capture = std::make_shared<Capture>();
  capture->sink.set_pattern("%v");
  Options options;
  options.threshold = std::chrono::milliseconds(5);
  options.log.path = "";
  options.log.readable = false;
  options.log.sink = {capture, &capture->sink};
  options.limits.stop_deadline = std::chrono::seconds(10);
  if (absl::Status status = Start(options); !status.ok()) return status;
  {
    const Event event(ProfileManager::Get(0), RegisterEvent("sleep"));
    std::this_thread::sleep_for(length);
  }
  {
    const Event event(ProfileManager::Get(0), RegisterEvent("spin"));
    for (const Tick end = Now() + ToTicks(length); Now() < end;) {
    }
  }
  WaitForLock(length);
  Stop();
  return capture->text.str();
}

void ReadHeader(const format::HeaderRecord& header, Trial& trial) {
  trial.clock = header.clock.source;
  trial.ticks_per_second = static_cast<double>(header.clock.ticks_per_second);
  trial.clock_why = header.clock.why;
  trial.counters.clear();
  for (const auto& [name, state] : header.counters) {
    const auto event = pmu::ParseEvent(std::string(name));
    trial.counters.push_back({.name = std::string(name),
                              .hardware = event.ok() && event->type != PERF_TYPE_SOFTWARE,
                              .missing = std::string(state.missing),
                              .why = std::string(state.why)});
  }
}

void ReadStall(const format::SlowRecord& slow, Trial& trial) {
  trial.cpu_time |= slow.thread.cpu_us.has_value();
  trial.runqueue_time |= slow.thread.runqueue_us.has_value();
  trial.throttling |= slow.evidence.throttled_us.has_value();
  const format::Gathered& gathered = slow.gathered;
  if (slow.event == "lock") {
    if (gathered.locks.empty()) return;
    const std::optional<format::OtherThread>& holder = gathered.locks[0].holder;
    trial.names_holder |= holder.has_value();
    trial.names_descriptor |= holder && holder->doing.starts_with("reading from");
    return;
  }
  if (slow.event == "sleep") {
    constexpr std::size_t kFramesFromMain = 5;
    trial.unwinds |= gathered.code && gathered.stacks &&
                     gathered.stacks->samples[0].frames.size() >= kFramesFromMain;
    if (gathered.wait && gathered.wait->state == "sleeping")
      trial.wait = {std::string(gathered.wait->syscall), std::string(gathered.wait->wchan)};
    return;
  }
  trial.stacks_missing = gathered.stacks_missing;
  if (!gathered.stacks) return;
  for (const format::SampledStack& sample : gathered.stacks->samples)
    trial.stack_samples += static_cast<int>(sample.count);
}

}  // namespace

absl::StatusOr<Trial> RunTrial() {
  Trial trial{.perf = ProbePerf(), .visibility = ProbeVisibility(), .root = geteuid() == 0};
  if (int level = 0; std::ifstream("/proc/sys/kernel/perf_event_paranoid") >> level) {
    trial.paranoid = level;
  }
  review::LineParser parser(review::Detail::kOfAll);
  int stalls = 0;
  // On a busy host the observer can miss a short stall.
  for (const int length_ms : {40, 160, 640}) {
    const absl::StatusOr<std::string> log = ProvokeStalls(std::chrono::milliseconds(length_ms));
    if (!log.ok()) return log.status();
    std::istringstream lines(*log);
    for (std::string line; std::getline(lines, line);) {
      const std::optional<review::Record> record = parser.ParseKept(line);
      if (!record) continue;
      if (const auto* header = review::GetIf<format::HeaderRecord>(*record))
        ReadHeader(*header, trial);
      if (const auto* slow = review::GetIf<format::SlowRecord>(*record)) {
        ReadStall(*slow, trial);
        ++stalls;
      }
    }
    if (trial.wait && trial.names_holder == trial.unwinds &&
        (trial.stack_samples > 0 || !trial.stacks_missing.empty()))
      break;
  }
  if (stalls == 0) return absl::InternalError("the trial stalls left no record");
  return trial;
}

}  // namespace dwell::doctor
