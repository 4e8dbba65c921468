#include "telemetry/state/processes.h"

#include "telemetry/format/text.h"

namespace dwell::internal {
namespace {

format::HealthCounts Load(const HealthCounters& counters) {
  format::HealthCounts health;
  std::copy(counters.begin(), counters.end(), health.counts.begin());
  return health;
}

}  // namespace

WatchedProcess::WatchedProcess(std::size_t index, ProcessIdentity identity,
                               std::unique_ptr<Target> target, HealthCounters& totals)
    : index_(index),
      identity_(std::move(identity)),
      run_text_(format::RunText(identity_.run)),
      target_(std::move(target)),
      totals_(totals) {}

void WatchedProcess::Count(format::HealthCounter counter, std::uint64_t amount) noexcept {
  counts_[static_cast<std::size_t>(counter)] += amount;
  totals_[static_cast<std::size_t>(counter)] += amount;
}

std::shared_ptr<WatchedProcess> Processes::Add(std::size_t index, ProcessIdentity identity,
                                               std::unique_ptr<Target> target) {
  DWELL_ASSERT(index < kMaxProcesses && PidOf(index) == kNone);
  auto process =
      std::make_shared<WatchedProcess>(index, std::move(identity), std::move(target), totals_);
  const MutexLock lock(mutex_);
  processes_.push_back(process);
  pids_plus_one_[index].store(process->target().pid() + 1);
  return process;
}

void Processes::Remove(const WatchedProcess& process) {
  const std::size_t index = process.index();
  const MutexLock lock(mutex_);
  pids_plus_one_[index].store(0);
  for (std::size_t i = 0; i < totals_.size(); ++i)
    totals_[i] += segment_.header().processes[index].health[i].exchange(0);
  std::erase_if(processes_, [index](const auto& each) { return each->index() == index; });
}

std::shared_ptr<WatchedProcess> Processes::Find(std::size_t index) const {
  const MutexLock lock(mutex_);
  const auto found = std::find_if(processes_.begin(), processes_.end(),
                                  [index](const auto& each) { return each->index() == index; });
  return found != processes_.end() ? *found : nullptr;
}

std::vector<std::shared_ptr<WatchedProcess>> Processes::All() const {
  const MutexLock lock(mutex_);
  return processes_;
}

void Processes::CountForOldest(format::HealthCounter counter, std::uint64_t amount) noexcept {
  const MutexLock lock(mutex_);
  processes_.empty() ? void(totals_[static_cast<std::size_t>(counter)] += amount)
                     : processes_[0]->Count(counter, amount);
}

void Processes::AddOwnCounts(std::size_t index, format::HealthCounts& health) const {
  for (std::size_t i = 0; i < health.counts.size(); ++i)
    health.counts[i] += segment_.header().processes[index].health[i].load();
}

format::HealthCounts Processes::HealthOf(const WatchedProcess& process) const {
  format::HealthCounts health = Load(process.counts_);
  AddOwnCounts(process.index(), health);
  return health;
}

format::HealthCounts Processes::TotalHealth() const {
  const MutexLock lock(mutex_);
  format::HealthCounts health = Load(totals_);
  for (const auto& process : processes_) AddOwnCounts(process->index(), health);
  return health;
}

}  // namespace dwell::internal
