#include "telemetry/report/loss_counter.h"

namespace dwell::internal {

void LossCounter::Add(const Entry& entry) noexcept {
  entry.process->Count(format::HealthCounter::kSlowSuppressed, entry.loss.suppressed);
  entry.process->Count(format::HealthCounter::kSlowDropped, entry.loss.dropped);
  entry.process->Count(format::HealthCounter::kProfileDropped, entry.loss.profile_dropped);
  PutBack(entry);
}

void LossCounter::PutBack(const Entry& entry) noexcept {
  if (entry.loss.empty()) return;
  try {
    const MutexLock lock(mutex_);
    const std::tuple key(entry.process->identity().run, entry.id.resource(), entry.id.type());
    Loss& total = entries_.try_emplace(key, Entry{entry.process, entry.id, {}}).first->second.loss;
    total.suppressed += entry.loss.suppressed;
    total.dropped += entry.loss.dropped;
    total.profile_dropped += entry.loss.profile_dropped;
  } catch (const std::bad_alloc&) {
    entry.process->Count(format::HealthCounter::kLinesDropped);  // So the health line will tell.
  }
}

std::vector<LossCounter::Entry> LossCounter::TakeAll() {
  const MutexLock lock(mutex_);
  std::vector<Entry> taken;
  taken.reserve(entries_.size());
  for (auto& [key, entry] : entries_) taken.push_back(std::move(entry));
  entries_.clear();
  return taken;
}

bool LossCounter::empty() const {
  const MutexLock lock(mutex_);
  return entries_.empty();
}

}  // namespace dwell::internal
