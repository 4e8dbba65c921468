#include "telemetry/history/dump_planner.h"

#include <algorithm>
#include <utility>

namespace dwell::internal {
namespace {

constexpr std::int64_t kRankedForNs = 3'600'000'000'000;
constexpr std::int64_t kSameStormNs = 60'000'000'000;
constexpr std::size_t kTakenKept = 16;

}  // namespace

std::size_t DumpPlanner::Rank(Tick lasted_ticks, std::int64_t now_ns) {
  std::erase_if(ranked_, [now_ns](const Ranked& old) { return now_ns - old.at_ns > kRankedForNs; });
  const auto place = std::ranges::find_if(
      ranked_, [lasted_ticks](const Ranked& other) { return other.lasted_ticks < lasted_ticks; });
  const auto rank = static_cast<std::size_t>(place - ranked_.begin());
  ranked_.insert(place, {lasted_ticks, now_ns});
  ranked_.resize(std::min(ranked_.size(), kWorstKept));
  return rank;
}

bool DumpPlanner::PlanFor(Asker asker, std::string_view trigger, bool is_worst,
                          std::int64_t now_ns) {
  if (plan_) return true;
  const bool has_token = tokens_[static_cast<std::size_t>(asker)].Take(now_ns);
  if (!has_token && !is_worst) return false;
  plan_ = {++last_number_, trigger, "", UINT64_MAX, now_ns + kDelayNs, !has_token};
  if (!has_token && last_extra_ != 0 && now_ns - last_extra_ns_ < kSameStormNs) {
    plan_->due_ns = std::max(plan_->due_ns, last_extra_ns_ + kBetweenExtrasNs);
    plan_->replaces = last_extra_;
  }
  return true;
}

void DumpPlanner::NoteIncident(const Incident& incident, std::int64_t now_ns) {
  const MutexLock lock(mutex_);
  const std::size_t rank = Rank(incident.lasted_ticks, now_ns);
  const auto earlier = std::ranges::find_if(taken_, [&incident](const Taken& dump) {
    return dump.from <= incident.from && dump.to >= incident.to;
  });
  const bool needs_one = earlier == taken_.end() || (plan_ && plan_->replaces == earlier->number);
  if (needs_one) {
    const bool is_wanted = rank < kWorstKept || incident.trigger == format::DumpRecord::kForStuck;
    if (!is_wanted || !PlanFor(Asker::kIncident, incident.trigger, rank == 0, now_ns)) return;
    plan_->from = std::min(plan_->from, incident.from);
  }
  if (incident.lasted_ticks <= worst_ticks_) return;
  worst_ticks_ = incident.lasted_ticks;
  worst_ = needs_one ? plan_->number : earlier->number;
}

std::uint64_t DumpPlanner::Request(Asker asker, std::string_view trigger, std::string_view reason,
                                   std::int64_t now_ns) {
  const MutexLock lock(mutex_);
  if (!PlanFor(asker, trigger, /*is_worst=*/false, now_ns)) return 0;
  plan_->trigger = trigger;
  if (plan_->reason.empty()) plan_->reason = reason;
  plan_->from = kNoTick;
  plan_->is_extra = false;
  return plan_->number;
}

std::optional<std::int64_t> DumpPlanner::due_ns() const {
  const MutexLock lock(mutex_);
  return plan_ ? std::optional(plan_->due_ns) : std::nullopt;
}

std::optional<DumpPlanner::Plan> DumpPlanner::TakePlan() {
  const MutexLock lock(mutex_);
  return std::exchange(plan_, std::nullopt);
}

void DumpPlanner::NoteTaken(const Plan& plan, Tick from, Tick to, std::int64_t now_ns) {
  const MutexLock lock(mutex_);
  if (plan.is_extra) {
    last_extra_ = plan.number;
    last_extra_ns_ = now_ns;
  }
  if (plan.replaces != worst_)
    std::erase_if(taken_, [&plan](const Taken& dump) { return dump.number == plan.replaces; });
  taken_.push_back({plan.number, from, to});
  if (taken_.size() > kTakenKept) taken_.pop_front();
}

std::uint64_t DumpPlanner::Covering(Tick from, Tick to) const {
  const MutexLock lock(mutex_);
  std::uint64_t best = 0;
  Tick most_ticks = 0;
  const auto consider = [&](const Taken& dump) {
    if (dump.to <= from || dump.from >= to) return;
    const Tick ticks = std::min(dump.to, to) - std::max(dump.from, from);
    if (ticks > most_ticks) std::tie(best, most_ticks) = std::pair(dump.number, ticks);
  };
  for (const Taken& dump : taken_) {
    if (!plan_ || plan_->replaces != dump.number) consider(dump);
  }
  if (plan_) consider({plan_->number, plan_->from, UINT64_MAX});
  return best;
}

std::uint64_t DumpPlanner::worst() const {
  const MutexLock lock(mutex_);
  return worst_;
}

}  // namespace dwell::internal
