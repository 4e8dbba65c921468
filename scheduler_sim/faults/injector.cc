#include "scheduler_sim/faults/injector.h"

#include "dwell/event.h"
#include "scheduler_sim/faults/journal.h"

namespace dwell::sim {
namespace {

const EventType kHousekeepingEvent = RegisterEvent(NameOf(EventKind::kHousekeeping));
const Bucket kCompactBucket = RegisterBucket("compact");

}  // namespace

FaultInjector::FaultInjector(std::span<const FaultSpec> faults, std::size_t resource,
                             const Platform& platform)
    : platform_(platform),
      resource_(resource),
      lists_runs_(platform.journal != nullptr && platform.journal->lists_runs()) {
  for (const FaultSpec& spec : faults) {
    if (spec.resource != resource) continue;
    std::vector<Fault*>& list = spec.makes_late()
                                    ? by_event_[static_cast<std::size_t>(NameOf(spec.site).event)]
                                    : by_site_[static_cast<std::size_t>(spec.site)];
    list.push_back(&faults_.emplace_back(spec));
  }
}

void FaultInjector::NoteRun(EventKind event, Duration begin) const {
  const Duration end = platform_.clock.Elapsed();
  const Duration start = platform_.clock.StartedAt();
  platform_.journal->AddRun(
      {resource_, event, platform_.cpu.ThreadId(), start + begin, start + end});
}

void FaultInjector::StrikeIfDue(Fault& fault) {
  if (disarmed_.load(std::memory_order_relaxed)) return;
  const Duration now = platform_.clock.Elapsed();
  if (Duration due = fault.due.load(std::memory_order_relaxed); now >= due) {
    const Duration next = fault.spec.schedule.After(now).value_or(Duration::max());
    // Of the workers that find it due, one wins.
    if (fault.due.compare_exchange_strong(due, next, std::memory_order_relaxed)) Strike(fault, now);
  }
  if (now < fault.slow_until.load(std::memory_order_relaxed)) {
    platform_.cpu.Sleep(fault.spec.per_message);
  }
}

void FaultInjector::Strike(Fault& fault, Duration now) {
  fault.strikes.fetch_add(1, std::memory_order_relaxed);
  Duration end = now + fault.spec.duration;
  if (fault.spec.kind == FaultKind::kSlowConsumer) {
    fault.slow_until.store(end, std::memory_order_relaxed);
  } else {
    Stall(fault.spec);
    end = platform_.clock.Elapsed();
  }
  if (platform_.journal == nullptr) return;
  const Duration start = platform_.clock.StartedAt();
  platform_.journal->Add({&fault.spec, platform_.cpu.ThreadId(), start + now, start + end});
}

void FaultInjector::Stall(const FaultSpec& spec) {
  Cpu& cpu = platform_.cpu;
  switch (spec.kind) {
    case FaultKind::kSpin:
      return cpu.Spin(spec.duration);
    case FaultKind::kSleep:
      return cpu.Sleep(spec.duration);
    case FaultKind::kLock:
      return cpu.WaitForLock(spec.duration);
    case FaultKind::kPipe:
      return cpu.WaitForPipe(spec.duration);
    case FaultKind::kPages:
      return cpu.TouchFreshPages(spec.duration);
    case FaultKind::kHog:
    case FaultKind::kLateBehindHog:
      return cpu.CompeteForCpu(spec.duration);
    case FaultKind::kStop:
      return cpu.StopProcess(spec.duration);
    case FaultKind::kLateBehindEvent:
      return KeepHouse(spec);
    case FaultKind::kSlowConsumer:
      return;  // It stalls each delivery a little instead.
  }
}

void FaultInjector::KeepHouse(const FaultSpec& spec) {
  const Event event(ProfileManager::Get(static_cast<int>(spec.resource)), kHousekeepingEvent);
  ++housekeeping_runs_;
  if (!event.recording()) ++housekeeping_runs_while_off_;
  const Cost cost(kCompactBucket);
  platform_.cpu.Spin(spec.duration);
}

std::uint64_t FaultInjector::Strikes(const FaultSpec& spec) const {
  for (const Fault& fault : faults_) {
    if (&fault.spec == &spec) return fault.strikes.load(std::memory_order_relaxed);
  }
  return 0;
}

std::uint64_t FaultInjector::TotalStrikes() const {
  std::uint64_t total = 0;
  for (const Fault& fault : faults_) total += fault.strikes.load(std::memory_order_relaxed);
  return total;
}

}  // namespace dwell::sim
